import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Line } from '../data/diff';
import { count } from '../data/format';
import { Long } from './text';

const tags = { same: 'span', removed: 'del', added: 'ins' } as const;

export function Diff({ lines }: { lines: Line[] }): JSX.Element {
  const [step, setStep] = useState(1);
  let room = step * 100_000;
  const shown = lines.slice(0, step * 1000).filter(({ text }) => (room -= text.length) + text.length > 0);
  return (
    <pre class="diff">
      {shown.map(({ change, text }, index) => {
        const Tag = tags[change];
        return (
          <Tag key={index}>
            <Long text={text} />
          </Tag>
        );
      })}
      {shown.length < lines.length && (
        <button type="button" class="rest" onClick={() => setStep(step * 4)}>
          {count(lines.length - shown.length)} more lines are not shown
        </button>
      )}
    </pre>
  );
}
