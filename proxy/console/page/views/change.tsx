import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { send } from '../data/api';
import { diff } from '../data/diff';
import { useRole } from '../data/identity';
import { type Json, stringify } from '../data/json';
import { Badge, Dialog } from '../parts/common';
import { Diff } from '../parts/diff';
import { Short } from '../parts/text';

export interface Tool {
  server: string;
  name: string;
  kind: 'tool' | 'instructions';
  status: string;
  agents?: { name: string; policy: string; enabled: boolean }[];
  digest?: string;
  reason?: string;
  pinned: Json;
  current: Json;
}

const consequences: Record<string, string> = {
  changed: 'Each call asks until this is accepted.',
  added: 'Each call asks until this is accepted, unless the config names the tool.',
  reworded: 'Hosts see the old wording until this is accepted.',
  removed: 'The server no longer lists it.',
};

export const needsReview = (tool: Tool): boolean => tool.status in consequences;

// A new order of keys is no change.
function sorted(json: Json): Json {
  if (Array.isArray(json)) return json.map(sorted);
  if (!(json instanceof Map)) return json;
  return new Map([...json.keys()].sort().map((key) => [key, sorted(json.get(key) ?? null)]));
}

// Without their commas, so that a member which is no longer the last one does not count as changed.
function linesOf(json: Json): string[] {
  if (json === null) return [];
  return (typeof json === 'string' ? json : stringify(sorted(json), '  ').replaceAll(',\n', '\n')).split('\n');
}

function Changes({ tool }: { tool: Tool }): JSX.Element {
  return <Diff lines={useMemo(() => diff(linesOf(tool.pinned), linesOf(tool.current)), [tool.digest, tool.status])} />;
}

export function Change({ tool, onAccepted }: { tool: Tool; onAccepted: () => void }): JSX.Element {
  const isAdmin = useRole('admin');
  // What the dialog shows stays as it was opened. The gateway refuses its digest if the tool changes again.
  const [reviewed, setReviewed] = useState<Tool>();
  const accept = (): Promise<void> =>
    send('POST', 'gateway/tools/accept', { server: tool.server, tool: tool.name, digest: reviewed?.digest }).finally(
      onAccepted,
    );
  const name = <Short text={tool.kind === 'tool' ? tool.name : 'the instructions'} />;
  return (
    <article class="card change">
      <header>
        <span class="tool">{name}</span>
        <Badge word={tool.status} />
        <span class="quiet">{consequences[tool.status]}</span>
        {isAdmin && <button onClick={() => setReviewed(tool)}>Accept…</button>}
      </header>
      <Changes tool={tool} />
      {reviewed && (
        <Dialog
          title={<>Accept {name}</>}
          confirm="Accept"
          tone="primary"
          onConfirm={accept}
          onClose={() => setReviewed(undefined)}
        >
          <Changes tool={reviewed} />
          <p class="quiet">
            Digest <code>{reviewed.digest}</code>
          </p>
        </Dialog>
      )}
    </article>
  );
}
