import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { hasMask, previewOf } from '../data/events';
import { plural, since } from '../data/format';
import { linkTo } from '../data/place';
import { ToolName } from '../parts/common';
import { Short } from '../parts/text';
import type { Row } from './rows';

interface AskRowProps {
  row: Row;
  closed?: string;
  selected: boolean;
  ticked: boolean;
  onTick?: () => void;
}

// A row only opens or ticks its call. Nothing in the list answers one.
export function AskRow({ row: { call, waiting }, closed, selected, ticked, onTick }: AskRowProps): JSX.Element {
  const item = useRef<HTMLLIElement>(null);
  const [preview, masked] = useMemo(() => [previewOf(call.input), hasMask(call.input)] as const, [call]);
  useLayoutEffect(() => {
    if (selected) item.current?.scrollIntoView({ block: 'nearest' });
  }, [selected]);
  const state = waiting ? 'waiting' : 'not waiting';
  return (
    <li ref={item} class={closed ? 'closed' : undefined} aria-current={selected}>
      {onTick && (
        <label class="tick">
          <input type="checkbox" aria-label="Select" checked={ticked} disabled={Boolean(closed)} onChange={onTick} />
        </label>
      )}
      <a href={linkTo('asks', call.id)}>
        <ToolName server={call.server} tool={call.tool} />
        <span class="quiet">{since(call.at)}</span>
        <span class="gist">
          <Short text={preview || 'no arguments'} />
        </span>
        <span class="who">
          <Short text={call.principal} />
          {masked && <span class="quiet"> · partly hidden</span>}
          {call.answers.length > 0 && <span class="quiet"> · {plural(call.answers.length, 'allow')} so far</span>}
        </span>
        <span class="quiet">
          {!closed && <span class={waiting ? 'dot waiting' : 'dot'} />} {closed ?? state}
        </span>
      </a>
    </li>
  );
}
