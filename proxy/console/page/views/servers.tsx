import type { JSX } from 'preact';
import { list } from '../data/api';
import { plural } from '../data/format';
import { useLoad } from '../data/hooks';
import { textAt } from '../data/json';
import { type Place, linkTo, linkToLog } from '../data/place';
import { Badge, Fault, Fold } from '../parts/common';
import { Short } from '../parts/text';
import { Source } from '../parts/value';
import { Change, type Tool, needsReview } from './change';
import { Rules } from './rules';

interface Sandbox {
  mode: string;
  holds: string[];
  does_not_hold: string[];
  warning: string | null;
  refused: { target: string; allow: string | null }[];
}

export interface Server {
  sandbox: Sandbox | null;
  name: string;
  type: string;
  state: string;
  revision: string | null;
  tools: number;
  connections: number;
  last_error: string | null;
}

const sandboxModes: Record<string, string> = {
  default: 'default sandbox',
  profile: 'sandbox profile',
  off: 'no sandbox',
};

function SandboxOf({ sandbox }: { sandbox: Sandbox }): JSX.Element {
  const refusals = sandbox.refused.map(({ target, allow }) => (allow ? `${target} (to allow it: ${allow})` : target));
  const rows = Object.entries({
    Holds: sandbox.holds,
    'Does not hold': sandbox.does_not_hold,
    'Refused lately': refusals,
  });
  return (
    <section>
      <h2>Its sandbox</h2>
      {sandbox.warning && (
        <p class="notice open">
          <Short text={sandbox.warning} />
        </p>
      )}
      <div class="card facts">
        {rows.map(
          ([label, lines]) =>
            lines.length > 0 && (
              <div key={label} class="row">
                <span class="quiet">{label}</span>
                <ul>
                  {lines.map((line, index) => (
                    <li key={index}>
                      <Short text={line} />
                    </li>
                  ))}
                </ul>
              </div>
            ),
        )}
      </div>
    </section>
  );
}

// Agents are named only where they differ.
function Policies({ agents = [] }: Tool): JSX.Element {
  const settings = agents.map(({ name, policy, enabled }) => ({ name, word: enabled ? policy : 'disabled' }));
  const words = [...new Set(settings.map(({ word }) => word))];
  return (
    <>
      {words.map((word) => (
        <span key={word}>
          {words.length > 1 && (
            <span class="quiet">
              <Short
                text={settings.flatMap((setting) => (setting.word === word ? [setting.name] : [])).join(', ')}
              />{' '}
            </span>
          )}
          <Badge word={word} />
        </span>
      ))}
    </>
  );
}

function ToolRow({ tool }: { tool: Tool }): JSX.Element {
  const definition = tool.pinned ?? tool.current;
  const summary = (
    <>
      <span class="tool">
        <Short text={tool.name} />
      </span>
      <span class="gist">
        <Short text={tool.reason ?? textAt(definition, 'description')} />
      </span>
      <span class="badges">
        {tool.status !== 'accepted' && <Badge word={tool.status} />}
        <Policies {...tool} />
      </span>
    </>
  );
  return (
    <Fold summary={summary}>
      {() => (
        <>
          <a href={linkToLog({ server: tool.server, tool: tool.name })}>Its calls in the log</a>
          {definition && <Source json={definition} />}
        </>
      )}
    </Fold>
  );
}

export function Servers({ id }: Place): JSX.Element {
  const load = (): Promise<[Server[], Tool[]]> =>
    Promise.all([list<Server>('gateway/servers'), list<Tool>('gateway/tools')]);
  const { value: [servers, tools] = [[], []], error, reload } = useLoad('servers', load, 5);
  const shown = servers.find(({ name }) => name === id) ?? servers[0];
  const toolsOf = (server?: Server): Tool[] => tools.filter((tool) => tool.server === server?.name);
  const changes = toolsOf(shown).filter(needsReview);
  const listed = toolsOf(shown).filter(({ kind, status }) => kind === 'tool' && status !== 'removed');
  const agents = listed[0]?.agents?.map(({ name }) => name) ?? [];
  return (
    <main class="page">
      <header>
        <h1>Servers</h1>
      </header>
      <Fault error={error} />
      <nav class="servers" aria-label="Servers">
        {servers.map((server) => {
          const toReview = toolsOf(server).filter(needsReview).length;
          return (
            <a key={server.name} class="card" href={linkTo('servers', server.name)} aria-current={server === shown}>
              <strong>
                <Short text={server.name} />
              </strong>
              <span class="badges">
                {toReview > 0 && <span class="badge open">{toReview} to review</span>}
                <Badge word={server.state} />
              </span>
              <span class="quiet">
                {[plural(server.tools, 'tool'), server.type, server.revision, sandboxModes[server.sandbox?.mode ?? '']]
                  .filter(Boolean)
                  .join(' · ')}
              </span>
            </a>
          );
        })}
      </nav>
      <Fault error={shown?.last_error && `Last error: ${shown.last_error}`} />
      {changes.length > 0 && (
        <section>
          <h2>Changes to review</h2>
          {changes.map((tool) => (
            <Change key={`${tool.server}/${tool.name}`} tool={tool} onAccepted={reload} />
          ))}
        </section>
      )}
      {listed.length > 0 && (
        <section>
          <h2>
            Tools of <Short text={shown?.name} />
            {agents.length > 0 && (
              <span class="quiet">
                <Short text={`with their policy for ${agents.join(', ')}`} />
              </span>
            )}
          </h2>
          <div class="card tools">
            {listed.map((tool) => (
              <ToolRow key={`${tool.server}/${tool.name}`} tool={tool} />
            ))}
          </div>
        </section>
      )}
      {shown?.sandbox && <SandboxOf sandbox={shown.sandbox} />}
      <Rules />
    </main>
  );
}
