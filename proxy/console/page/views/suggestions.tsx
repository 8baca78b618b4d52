import type { JSX } from 'preact';
import { get } from '../data/api';
import { labelOf } from '../data/events';
import { count, plural } from '../data/format';
import { useLoad } from '../data/hooks';
import { type Json, at, stringify } from '../data/json';
import { type Place, linkTo, linkToLog } from '../data/place';
import { Badge, Fault, Spans, ToolName } from '../parts/common';
import { Long, Short } from '../parts/text';

interface Replayed {
  cause: string;
  server: string;
  tool: string;
  from: string;
  to?: string;
  calls: number;
}

interface Draft {
  source: Json;
  server?: string;
  tool?: string;
  asking_rule?: string;
  asks: number;
  allowed_by: string[];
  permission_policy?: string;
  replay: { changes: Replayed[]; cannot_tell: Replayed[]; asks_spared: number };
}

interface Found {
  since: string;
  calls: number;
  always_allowed: Draft[];
  unused_tools: { server: string; tool: string }[];
  unmatched_rules: { id: string; effect: string }[];
}

function adviceOf({ asking_rule: rule, permission_policy: policy }: Draft): string {
  if (rule) return 'To have the rule only take note, give it:';
  return policy
    ? "Change the tool's permission_policy from always_ask to auto, and add to gateway.rules:"
    : 'Add to gateway.rules:';
}

// One member a line, as rules are written.
function ruleText(rule: Json | undefined): string {
  const members = rule instanceof Map ? [...rule] : [];
  return `{\n${members.map(([key, value]) => `  "${key}": ${stringify(value)}`).join(',\n')}\n}`;
}

function DraftCard({ draft, since }: { draft: Draft; since: string }): JSX.Element {
  const { server = '', tool = '', asking_rule: rule, replay } = draft;
  const its = rule ? [['rule', rule]] : Object.entries({ server, tool });
  return (
    <article class="card change">
      <header>
        {rule ? <ToolName tool={`The rule ${rule}`} /> : <ToolName server={server} tool={tool} />}
        <span class="quiet">
          <a href={linkToLog([...its, ['decision', 'ask'], ['created_at[gte]', since]])}>{plural(draft.asks, 'ask')}</a>
          , all allowed by <Short text={draft.allowed_by.join(', ')} />
        </span>
        <span class={replay.asks_spared > 0 ? 'badge good' : 'badge'}>spares {plural(replay.asks_spared, 'ask')}</span>
      </header>
      <div class="unfolded">
        <p>{adviceOf(draft)}</p>
        <pre class="source">
          <Long text={ruleText(at(draft.source, 'rule'))} />
        </pre>
        {replay.changes.map((change, index) => (
          <p key={index}>
            In a replay, {plural(change.calls, 'call')} of <ToolName server={change.server} tool={change.tool} /> would
            go from <Badge word={change.from} /> to <Badge word={change.to} />
          </p>
        ))}
        {replay.changes.length === 0 && <p>In a replay, no recorded call is known to change.</p>}
        {replay.cannot_tell.map(({ calls, cause }, index) => (
          <p key={index} class="quiet">
            It cannot tell for {plural(calls, 'call')} ({labelOf(cause)}).
          </p>
        ))}
      </div>
    </article>
  );
}

function Unused({ unused_tools: tools, unmatched_rules: rules }: Found): JSX.Element {
  const servers = [...new Set(tools.map(({ server }) => server))];
  return (
    <>
      <section>
        <h2>Tools that nobody used</h2>
        <div class="card unused">
          {servers.map((server) => (
            <div key={server} class="row">
              <a href={linkTo('servers', server)}>
                <Short text={server} />
              </a>
              <span>
                {tools.flatMap((tool) => (tool.server === server ? [<Short key={tool.tool} text={tool.tool} />] : []))}
              </span>
            </div>
          ))}
          {tools.length === 0 && <p class="empty">Every tool was used.</p>}
        </div>
        {tools.length > 0 && (
          <p class="quiet">
            <code>"enabled": false</code> hides a tool from the agents.
          </p>
        )}
      </section>
      <section>
        <h2>Rules that matched no call</h2>
        <div class="card unused">
          {rules.map(({ id, effect }) => (
            <div key={id} class="row">
              <Short text={id} />
              <span>
                <Badge word={effect} />
              </span>
            </div>
          ))}
          {rules.length === 0 && <p class="empty">No rule went unmatched.</p>}
        </div>
        {rules.length > 0 && <p class="quiet">Such a rule may hold a typo, or guard against what nobody has tried.</p>}
      </section>
    </>
  );
}

const spans = { 7: 'Week', 30: '30 days', 90: '90 days' };

export function Suggestions({ query }: Place): JSX.Element {
  const days = String(Number(query.get('span')) || 30);
  const since = (): string => new Date(Date.now() - Number(days) * 86_400_000).toISOString();
  const { value, error } = useLoad(days, () => get<Found>('gateway/suggestions', { since: since() }, 3600));
  return (
    <main class="page">
      <header>
        <h1>Suggestions</h1>
        <Spans view="suggestions" labels={spans} current={days} />
      </header>
      <Fault error={error} />
      {!value && !error && <p class="empty">Reading the log…</p>}
      {value && (
        <>
          <p class="quiet">
            From {count(value.calls)} calls. Nothing here changes the gateway: copy what you want into its config.
          </p>
          <section>
            <h2>Asks that people always allow</h2>
            {value.always_allowed.map((draft, index) => (
              <DraftCard key={index} draft={draft} since={value.since} />
            ))}
            {value.always_allowed.length === 0 && (
              <p class="card empty">No ask was allowed three times and never denied.</p>
            )}
          </section>
          <Unused {...value} />
        </>
      )}
    </main>
  );
}
