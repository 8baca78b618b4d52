import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { labelOf } from '../data/events';
import { dayOf, secondOf } from '../data/format';
import { type Pages, useAction } from '../data/hooks';
import { Short } from './text';

const tones = {
  good: ['allow', 'allowed', 'always_allow', 'completed', 'ready'],
  open: ['ask', 'waiting', 'always_ask', 'starting', 'changed', 'added', 'reworded', 'removed', 'unknown'],
  bad: ['deny', 'denied', 'rejected', 'tool_error', 'failed', 'withheld'],
  accent: ['auto', 'approved', 'running'],
};

export const toneOf = (word: string): string =>
  Object.entries(tones).find(([, words]) => words.includes(word))?.[0] ?? '';

export function Badge({ word }: { word?: string }): JSX.Element | null {
  if (!word) return null;
  return <span class={`badge ${toneOf(word)}`}>{labelOf(word)}</span>;
}

export function ToolName({ server, tool }: { server?: string; tool?: string }): JSX.Element {
  return (
    <span class="tool">
      {server && tool && (
        <span class="quiet">
          <Short text={server} /> /{' '}
        </span>
      )}
      <Short text={tool || server} />
    </span>
  );
}

export function Time({ at, day = true }: { at: string; day?: boolean }): JSX.Element {
  return (
    <time dateTime={at} title={at}>
      {day && `${dayOf(at)}, `}
      {secondOf(at)}
    </time>
  );
}

export function Fault({ error }: { error?: string | null }): JSX.Element | null {
  return error ? (
    <p class="notice bad" role="alert">
      <Short text={error} />
    </p>
  ) : null;
}

// What stands under a paged list.
export function ListEnd<T>({ pages, empty }: { pages: Pages<T>; empty: string }): JSX.Element {
  const { items, error, busy, progress, more, stop } = pages;
  const share = progress && `${Math.floor((100 * progress.searched) / progress.of)}% of the log`;
  return (
    <>
      <Fault error={error} />
      {busy && !progress && <p class="empty">Loading…</p>}
      {busy && progress && (
        <div class="searching">
          <label class="progress">
            Searched {share}
            <progress value={progress.searched} max={progress.of} />
          </label>
          <button onClick={stop}>Stop</button>
        </div>
      )}
      {!busy && items?.length === 0 && (
        <p class="empty">
          <Short text={more ? `Nothing matches in the latest ${share}.` : empty} />
        </p>
      )}
      {!busy && more && (
        <button class="more" onClick={more}>
          Show older
        </button>
      )}
    </>
  );
}

export function Spans(props: { view: string; labels: Record<string, string>; current: string }): JSX.Element {
  return (
    <nav class="segments" aria-label="Span">
      {Object.entries(props.labels).map(([name, label]) => (
        <a key={name} href={`#/${props.view}?span=${name}`} aria-current={name === props.current}>
          {label}
        </a>
      ))}
    </nav>
  );
}

// Its content is made only once it is open.
export function Fold(props: { summary: ComponentChildren; open?: boolean; children: () => JSX.Element }): JSX.Element {
  const [open, setOpen] = useState(props.open ?? false);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{props.summary}</summary>
      {open && <div class="unfolded">{props.children()}</div>}
    </details>
  );
}

// Shows while its own place is below the fold, since the buttons are in view long before a long call has been.
export function GoesOn(): JSX.Element {
  const end = useRef<HTMLDivElement>(null);
  const [below, setBelow] = useState(false);
  useLayoutEffect(() => {
    const root = end.current?.closest('.scroll, .content');
    // The margin makes all that has been scrolled past count as seen.
    const options = { root, rootMargin: '100000% 0px 0px' };
    const observer = new IntersectionObserver((entries) => setBelow(!entries.at(-1)?.isIntersecting), options);
    if (end.current) observer.observe(end.current);
    return () => observer.disconnect();
  }, []);
  return <div ref={end}>{below && <span class="goes-on">The arguments go on below ↓</span>}</div>;
}

interface DialogProps {
  title: ComponentChildren;
  confirm: string;
  tone: 'primary' | 'danger';
  // The dialog closes when this succeeds, and shows the error otherwise. `closed` aborts when it is closed before.
  onConfirm: (fields: FormData, closed: AbortSignal) => Promise<unknown>;
  // Shown while it works.
  progress?: JSX.Element;
  onClose: () => void;
  children?: ComponentChildren;
}

export function Dialog({ title, confirm, tone, progress, onConfirm, onClose, children }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const action = useAction();
  const [life] = useState(() => new AbortController());
  useLayoutEffect(() => {
    dialog.current?.showModal();
    return () => life.abort();
  }, []);
  const submit = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget);
    action.run(() => onConfirm(fields, life.signal).then(() => life.signal.aborted || onClose()));
  };
  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby="dialog-title">
      <form onSubmit={submit}>
        <h2 id="dialog-title">{title}</h2>
        <div class="content">{children}</div>
        {action.busy && progress}
        <Fault error={action.error} />
        <footer>
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button class={tone} disabled={action.busy}>
            {confirm}
          </button>
        </footer>
      </form>
    </dialog>
  );
}

export const fieldText = (fields: FormData, name: string): string => String(fields.get(name) ?? '').trim();
