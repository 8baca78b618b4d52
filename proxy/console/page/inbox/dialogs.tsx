import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { type Call, reasonOf } from '../data/calls';
import { hasMask, previewOf } from '../data/events';
import { count, plural } from '../data/format';
import { type Json, stringify } from '../data/json';
import { Dialog, GoesOn, ToolName, fieldText } from '../parts/common';
import { Long, Short } from '../parts/text';
import { Arguments } from '../parts/value';
import type { Answering } from './answering';

// `calls` is fixed when the dialog opens: what it shows is what gets answered.
export interface AnswerDialogProps {
  calls: Call[];
  onAnswer: (answering: Omit<Answering, 'me'>) => Promise<void>;
  onClose: () => void;
}

function Heading({ call }: { call: Call }): JSX.Element {
  return (
    <p class="call">
      <ToolName server={call.server} tool={call.tool} />{' '}
      <span class="quiet">
        for <Short text={call.principal} />
      </span>
    </p>
  );
}

function useProgress(calls: Call[]): [JSX.Element | undefined, (done: number) => void] {
  const [done, setDone] = useState(0);
  const bar = (
    <label class="progress">
      {count(done)} of {count(calls.length)} answered. Cancel leaves the rest open.
      <progress value={done} max={calls.length} />
    </label>
  );
  return [calls.length > 1 ? bar : undefined, setDone];
}

export function DenyDialog({ calls, onAnswer, onClose }: AnswerDialogProps): JSX.Element {
  const [progress, onProgress] = useProgress(calls);
  const deny = (fields: FormData, signal: AbortSignal): Promise<void> =>
    onAnswer({
      answer: { result: 'deny', deny_message: fieldText(fields, 'message') || undefined },
      signal,
      onProgress,
    });
  const title = calls.length === 1 ? 'Deny this call' : `Deny ${plural(calls.length, 'call')}`;
  const listed = useMemo(() => calls.map((call) => <Heading key={call.id} call={call} />), [calls]);
  return (
    <Dialog title={title} confirm="Deny" tone="danger" progress={progress} onConfirm={deny} onClose={onClose}>
      <label>
        Message to the agent (optional)
        <input name="message" autofocus autocomplete="off" placeholder="What it should do instead" />
      </label>
      <section>{listed}</section>
    </Dialog>
  );
}

function Listed({ call }: { call: Call }): JSX.Element {
  return (
    <section>
      <Heading call={call} />
      <p class="quiet">
        <Short text={reasonOf(call)} />
      </p>
      {hasMask(call.input) && <p class="notice open">Part of this call is hidden. Open it alone to reveal that.</p>}
      <Arguments call={call} />
    </section>
  );
}

export function AllowAllDialog({ calls, onAnswer, onClose }: AnswerDialogProps): JSX.Element {
  const [progress, onProgress] = useProgress(calls);
  const allow = (_: FormData, signal: AbortSignal): Promise<void> =>
    onAnswer({ answer: { result: 'allow' }, signal, onProgress });
  const title = `Allow ${plural(calls.length, 'call')}`;
  const listed = useMemo(() => calls.map((call) => <Listed key={call.id} call={call} />), [calls]);
  return (
    <Dialog title={title} confirm={title} tone="primary" progress={progress} onConfirm={allow} onClose={onClose}>
      {listed}
      <GoesOn />
    </Dialog>
  );
}

const spans = { '15 minutes': 900, '1 hour': 3600, '8 hours': 28_800, '24 hours': 86_400 };
const pointerTo = (key: string): string => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;

const contentKey =
  /^(?:contents?|text|body|message|title|description|comment|note|edits|(?:file_|old_?|new_?)(?:text|str|string|content|source))$/i;
const actionKey = /command|cmd|script|code|sql|query|statement|path|file|url|patch/i;

// What is written differs from call to call. Where it goes, and what is run, should not.
function isContent([key, value]: [string, Json]): boolean {
  return contentKey.test(key) || (typeof value === 'string' && !actionKey.test(key) && stringify(value).length > 200);
}

const membersOf = (call?: Call): [string, Json][] => (call?.input instanceof Map ? [...call.input] : []);

// By index, since a form would alter line breaks in a key.
const tickedPointers = (fields: FormData, call?: Call): string[] =>
  membersOf(call)
    .filter((_, index) => fields.has(`same${index}`))
    .map(([key]) => pointerTo(key));

function SameArguments({
  call,
  mayDiffer,
}: {
  call?: Call;
  mayDiffer: (member: [string, Json]) => boolean;
}): JSX.Element | null {
  const members = membersOf(call);
  return members.length === 0 ? null : (
    <fieldset>
      <legend>Only while these arguments stay the same</legend>
      {members.map((member, index) => (
        <label key={index} class="check">
          <input type="checkbox" name={`same${index}`} defaultChecked={!mayDiffer(member)} />
          <span class="gist">
            <Short text={previewOf(new Map([member]), 56)} />
          </span>
        </label>
      ))}
    </fieldset>
  );
}

export function StandingDialog({ calls: [call], onAnswer, onClose }: AnswerDialogProps): JSX.Element {
  const allow = (fields: FormData): Promise<void> =>
    onAnswer({
      answer: {
        result: 'allow',
        gateway: { for_seconds: Number(fields.get('seconds')), same: tickedPointers(fields, call) },
      },
    });
  return (
    <Dialog title="Allow for a while" confirm="Allow" tone="primary" onConfirm={allow} onClose={onClose}>
      {call && <Heading call={call} />}
      <label>
        Also allow this caller's waiting and later calls of this tool, in this session, for
        <select name="seconds" autofocus>
          {Object.entries(spans).map(([label, seconds]) => (
            <option key={seconds} value={seconds}>
              {label}
            </option>
          ))}
        </select>
      </label>
      <SameArguments call={call} mayDiffer={isContent} />
      <p class="quiet">Any other argument may then have any value. You can revoke this under Controls.</p>
    </Dialog>
  );
}

export function LastingDialog({ calls: [call], onAnswer, onClose }: AnswerDialogProps): JSX.Element {
  const allow = (fields: FormData): Promise<void> =>
    onAnswer({ answer: { result: 'allow', gateway: { always: true, same: tickedPointers(fields, call) } } });
  // Under `auto` the gateway judges a command part by part, so its text may differ.
  const mayDiffer = (member: [string, Json]): boolean =>
    isContent(member) || (call?.policy === 'auto' && member[0] === 'command');
  return (
    <Dialog title="Always allow" confirm="Always allow" tone="primary" onConfirm={allow} onClose={onClose}>
      {call && <Heading call={call} />}
      <p>
        From now on, this allows <Long text={call?.gateway.always_covers ?? ''} />
      </p>
      <SameArguments call={call} mayDiffer={mayDiffer} />
      <p class="quiet">It holds until someone revokes it under Controls.</p>
    </Dialog>
  );
}
