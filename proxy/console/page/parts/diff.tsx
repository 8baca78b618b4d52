import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Line } from '../data/diff';
import { count } from '../data/format';
import { Long } from './text';

const tags = { same: 'span', removed: 'del', added: 'ins' } as const;
const context = 4;

// A number stands for that many unchanged lines, far from any change.
function folded(lines: Line[]): (Line | number)[] {
  const rows: (Line | number)[] = [];
  for (let start = 0, end = 0; start < lines.length; start = end) {
    while (lines[end]?.change === 'same') end++;
    const hidden = end - start - 2 * context;
    end = Math.max(end, start + 1);
    if (hidden < context) rows.push(...lines.slice(start, end));
    else rows.push(...lines.slice(start, start + context), hidden, ...lines.slice(end - context, end));
  }
  return rows;
}

export function Diff({ lines }: { lines: Line[] }): JSX.Element {
  const [step, setStep] = useState(1);
  const [whole, setWhole] = useState(false);
  const rows = useMemo(() => (whole ? lines : folded(lines)), [lines, whole]);
  let room = step * 100_000;
  const shown = rows.slice(0, step * 1000).filter((row) => {
    const fits = room > 0;
    room -= typeof row === 'number' ? 0 : row.text.length;
    return fits;
  });
  return (
    <pre class="diff">
      {shown.map((row, index) => {
        if (typeof row === 'number') {
          return (
            <button key={index} type="button" class="rest unchanged" onClick={() => setWhole(true)}>
              {count(row)} unchanged lines
            </button>
          );
        }
        const Tag = tags[row.change];
        return (
          <Tag key={index}>
            <Long text={row.text} />
          </Tag>
        );
      })}
      {shown.length < rows.length && (
        <button type="button" class="rest" onClick={() => setStep(step * 4)}>
          {count(rows.length - shown.length)} more lines are not shown
        </button>
      )}
    </pre>
  );
}
