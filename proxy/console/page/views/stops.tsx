import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { list, messageOf, send } from '../data/api';
import { since } from '../data/format';
import { useLoad } from '../data/hooks';
import { useRole } from '../data/identity';
import { Badge, Dialog, Fault, ToolName, fieldText } from '../parts/common';
import { Short } from '../parts/text';

export interface Scope {
  server?: string;
  tool?: string;
  principal?: string;
}

export interface Stop extends Scope {
  kind?: string;
  message?: string;
  stopped_by: string;
  created_at: string;
}

export const stopsEverything = ({ server, tool, principal }: Scope): boolean => !server && !tool && !principal;

export function ScopeOf({ server, tool, principal }: Scope): JSX.Element {
  return (
    <span>
      {server || tool ? <ToolName server={server} tool={tool} /> : <strong>All calls</strong>}
      {principal && <Short text={` for ${principal}`} />}
    </span>
  );
}

function StopDialog({ onStopped, onClose }: { onStopped: () => void; onClose: () => void }): JSX.Element {
  const [everything, setEverything] = useState(false);
  const [mayForce, setMayForce] = useState(false);
  const stop = async (fields: FormData): Promise<void> => {
    const [server, tool, principal, message] = ['server', 'tool', 'principal', 'message'].map(
      (name) => fieldText(fields, name) || undefined,
    );
    if (!everything && stopsEverything({ server, tool, principal }))
      throw new Error('Name what to stop, or tick “Stop every call”.');
    const scope = everything ? { all: true } : { server, tool, principal, force: fields.has('force') || undefined };
    await send('POST', 'gateway/stops', { ...scope, message })
      .catch((error: unknown) => {
        setMayForce(messageOf(error).includes('Force the stop'));
        throw error;
      })
      .finally(onStopped);
  };
  return (
    <Dialog
      title="Stop calls"
      confirm={everything ? 'Stop everything' : 'Stop'}
      tone="danger"
      onConfirm={stop}
      onClose={onClose}
    >
      <p>
        Calls that match all the names are denied, and their open asks are closed. A name may hold a * for any text.
      </p>
      {['Server', 'Tool', 'Principal'].map((label) => (
        <label key={label}>
          {label}
          <input
            name={label.toLowerCase()}
            placeholder="any"
            disabled={everything}
            autocomplete="off"
            autocapitalize="off"
            onInput={() => setMayForce(false)}
          />
        </label>
      ))}
      <label class="check">
        <input type="checkbox" onChange={(event) => setEverything(event.currentTarget.checked)} /> Stop every call
      </label>
      <label>
        Message to the agents (optional)
        <input name="message" autocomplete="off" />
      </label>
      {mayForce && (
        <label class="check">
          <input type="checkbox" name="force" /> Force it, though the name matches nothing yet
        </label>
      )}
    </Dialog>
  );
}

function resume({ server, tool, principal }: Scope): Promise<void> {
  const scope = { server, tool, principal };
  return send('POST', 'gateway/stops/resume', stopsEverything(scope) ? { all: true, keep_others: true } : scope);
}

export function Stops(): JSX.Element {
  const { value: stops, error, reload } = useLoad('stops', () => list<Stop>('gateway/stops'), 5);
  const isAdmin = useRole('admin');
  const [adding, setAdding] = useState(false);
  const [lifting, setLifting] = useState<Stop>();
  return (
    <section>
      <h2>
        Stops
        {isAdmin && (
          <button class="refuse" onClick={() => setAdding(true)}>
            Stop calls…
          </button>
        )}
      </h2>
      <Fault error={error} />
      <div class="card controls">
        {stops?.map((stop) => (
          <div key={JSON.stringify([stop.server, stop.tool, stop.principal])} class="row">
            <ScopeOf {...stop} />
            <span>
              <Badge word={stop.kind} /> <Short text={stop.message} />
            </span>
            <span class="quiet">
              by <Short text={stop.stopped_by} />, {since(stop.created_at)} ago
            </span>
            {isAdmin && <button onClick={() => setLifting(stop)}>Resume…</button>}
          </div>
        ))}
        {stops?.length === 0 && <p class="empty">Nothing is stopped.</p>}
      </div>
      {adding && <StopDialog onStopped={reload} onClose={() => setAdding(false)} />}
      {lifting && (
        <Dialog
          title="Resume calls"
          confirm="Resume"
          tone="primary"
          onConfirm={() => resume(lifting).finally(reload)}
          onClose={() => setLifting(undefined)}
        >
          <ScopeOf {...lifting} />
          {(stops?.length ?? 0) > 1 && <p class="quiet">The other stops stay in force.</p>}
        </Dialog>
      )}
    </section>
  );
}
