import type { FunctionComponent, JSX } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import type { Call } from '../data/calls';
import { count, plural } from '../data/format';
import { type Loaded, useKeys } from '../data/hooks';
import { SignedIn, useMayAnswer } from '../data/identity';
import { linkTo, moveTo } from '../data/place';
import { Short } from '../parts/text';
import { type Answering, answerAll } from './answering';
import type { OpenAsks } from './asks';
import { Detail } from './detail';
import { AllowAllDialog, type AnswerDialogProps, DenyDialog, LastingDialog, StandingDialog } from './dialogs';
import { AskRow } from './list';
import { NotListed, NothingOpen } from './placeholder';
import { type Row, useRows } from './rows';

const twoPanes = matchMedia('(min-width: 861px)');

interface InboxProps {
  open: Loaded<OpenAsks>;
  selected: string;
  caller: string; // whose asks alone are listed, if anyone's
  onCaller: (principal: string) => void;
}

function CallerFilter({ open, caller, onCaller }: Omit<InboxProps, 'selected'>): JSX.Element {
  const callers = open.value?.callers ?? [];
  const listed =
    caller && !callers.some(({ principal }) => principal === caller)
      ? [...callers, { principal: caller, asks: 0 }]
      : callers;
  return (
    <select aria-label="Caller" value={caller} onChange={(event) => onCaller(event.currentTarget.value)}>
      <option value="">All callers</option>
      {listed.map(({ principal, asks }) => (
        <option key={principal} value={principal}>
          {principal} ({count(asks)})
        </option>
      ))}
    </select>
  );
}

// To be keyed by the caller, so that no tick outlasts its row.
export function Inbox({ open, selected, caller, onCaller }: InboxProps): JSX.Element {
  const me = useContext(SignedIn).principal;
  const [notice, setNotice] = useState('');
  const mayAnswer = useMayAnswer();
  const [pointerInList, setPointerInList] = useState(false);
  const [ticks, setTicks] = useState<ReadonlySet<string>>(new Set());
  const [answered, setAnswered] = useState<Record<string, string>>({});
  const [dialog, setDialog] = useState<{ Form: FunctionComponent<AnswerDialogProps>; calls: Call[] }>();

  const rows = useRows(open.value?.asks ?? [], selected, pointerInList);
  const closed = (row: Row): string | undefined => answered[row.call.id] ?? (row.closedAt ? 'closed' : undefined);
  const pending = rows.filter((row) => !closed(row)).map(({ call }) => call);
  const ticked = pending.filter(({ id }) => ticks.has(id));
  const index = rows.findIndex(({ call }) => call.id === selected);
  const current = rows[index];

  // From then on the selection is that id, whatever happens to the list.
  const first = pending[0]?.id;
  useEffect(() => {
    if (!selected && first && twoPanes.matches) moveTo(linkTo('asks', first));
  }, [selected, first]);

  const tick = (id: string): void =>
    setTicks((old) => new Set(old.has(id) ? [...old].filter((other) => other !== id) : [...old, id]));
  const step = (by: number): void => {
    const row = rows[index + by];
    if (row) moveTo(linkTo('asks', row.call.id));
  };
  const askAbout = (Form: FunctionComponent<AnswerDialogProps>, calls: Call[]): void => {
    if (calls.length > 0) setDialog({ Form, calls });
  };

  const moveOn = (done: Set<string>): void => {
    if (![...done].some((id) => location.hash === linkTo('asks', id))) return;
    const rest = pending.filter(({ id }) => !done.has(id));
    const next = rest.find((call) => call.gateway.seq > (current?.call.gateway.seq ?? 0)) ?? rest[0];
    moveTo(linkTo('asks', twoPanes.matches ? next?.id : ''));
  };

  const answer = async (calls: Call[], answering: Omit<Answering, 'me'>): Promise<void> => {
    setNotice('');
    const word = answering.answer.result === 'allow' ? 'allowed' : 'denied';
    const outcome = await answerAll(
      calls.filter(({ id }) => !answered[id]),
      { ...answering, me },
    );
    // One that needs several allows may still be open.
    const closing = outcome.answered.filter((call) => word === 'denied' || !call.gateway.still_needs);
    setAnswered((old) => ({ ...old, ...Object.fromEntries(closing.map(({ id }) => [id, word])) }));
    const done = new Set(outcome.answered.map(({ id }) => id));
    setTicks((old) => new Set([...old].filter((id) => !done.has(id))));
    open.reload();
    const tally = `${count(done.size)} of ${plural(calls.length, 'call')} ${done.size === 1 ? 'was' : 'were'} ${word}.`;
    if (answering.signal?.aborted && done.size < calls.length) return setNotice(`Cancelled. ${tally}`);
    if (outcome.faults[0])
      throw new Error(calls.length > 1 ? `${tally} Of the others: ${outcome.faults[0]}` : outcome.faults[0]);
    moveOn(done);
  };

  const allowTicked = (): void => askAbout(AllowAllDialog, ticked);
  const denyTicked = (): void => askAbout(DenyDialog, ticked);
  const selection = ticked.some(({ id }) => id !== selected)
    ? { size: ticked.length, onAllow: allowTicked, onDeny: denyTicked, onClear: () => setTicks(new Set()) }
    : undefined;

  useKeys({
    j: () => step(1),
    k: () => step(-1),
    ...(mayAnswer && {
      x: () => tick(selected),
      A: allowTicked,
      D: denyTicked,
    }),
  });

  const allTicked = pending.length > 0 && ticked.length === pending.length;
  const tickAll = (): void => setTicks(new Set(allTicked ? [] : pending.map(({ id }) => id)));
  return (
    <main class={selected ? 'inbox reading' : 'inbox'}>
      <section class="queue" aria-label="Open asks">
        <header>
          {mayAnswer && (
            <label class="tick">
              <input type="checkbox" aria-label="Select all" checked={allTicked} onChange={tickAll} />
            </label>
          )}
          <h1>{ticked.length > 0 ? `${count(ticked.length)} selected` : plural(pending.length, 'open ask')}</h1>
          {ticked.length === 0 && <CallerFilter open={open} caller={caller} onCaller={onCaller} />}
          {ticked.length > 0 && (
            <>
              <button onClick={allowTicked}>Allow selected</button>
              <button class="refuse" onClick={denyTicked}>
                Deny selected
              </button>
            </>
          )}
        </header>
        <ul onPointerEnter={() => setPointerInList(true)} onPointerLeave={() => setPointerInList(false)}>
          {rows.map((row) => (
            <AskRow
              key={row.call.id}
              row={row}
              closed={closed(row)}
              selected={row === current}
              ticked={ticks.has(row.call.id) && !closed(row)}
              onTick={mayAnswer ? () => tick(row.call.id) : undefined}
            />
          ))}
          {open.value?.more && <li class="empty">Newer asks appear as these are answered.</li>}
        </ul>
        {notice && (
          <p class="notice open" role="status">
            <Short text={notice} />
          </p>
        )}
        <footer class="keys">
          <span>
            <kbd>J</kbd> <kbd>K</kbd> move
          </span>
          {mayAnswer && (
            <>
              <span>
                <kbd>X</kbd> select
              </span>
              <span>
                <kbd>⇧A</kbd> <kbd>⇧D</kbd> answer those
              </span>
            </>
          )}
        </footer>
      </section>
      {current && (
        <Detail
          key={selected}
          row={current}
          closed={closed(current)}
          onAllow={() => answer([current.call], { answer: { result: 'allow' } })}
          selection={selection}
          onAllowForAWhile={() => askAbout(StandingDialog, [current.call])}
          onAllowAlways={() => askAbout(LastingDialog, [current.call])}
          onDeny={() => askAbout(DenyDialog, [current.call])}
        />
      )}
      {!current &&
        (selected && open.value ? (
          <NotListed id={selected} />
        ) : (
          <NothingOpen loaded={open.value !== undefined && pending.length === 0} />
        ))}
      {dialog && (
        <dialog.Form
          calls={dialog.calls}
          onAnswer={(given) => answer(dialog.calls, given)}
          onClose={() => setDialog(undefined)}
        />
      )}
    </main>
  );
}
