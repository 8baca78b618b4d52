import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { type Call, reasonOf } from '../data/calls';
import { hasMask, previewOf } from '../data/events';
import { count, plural } from '../data/format';
import { type Json, stringify } from '../data/json';
import { Dialog, GoesOn, ToolName, fieldText } from '../parts/common';
import { Short } from '../parts/text';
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

export function StandingDialog({ calls: [call], onAnswer, onClose }: AnswerDialogProps): JSX.Element {
  const members = call?.input instanceof Map ? [...call.input] : [];
  const [lasting, setLasting] = useState(false);
  const allow = (fields: FormData): Promise<void> => {
    // By index, since a form would alter line breaks in a key.
    const same = members.filter((_, index) => fields.has(`same${index}`)).map(([key]) => pointerTo(key));
    const span = lasting ? { always: true as const } : { for_seconds: Number(fields.get('seconds')) };
    return onAnswer({ answer: { result: 'allow', gateway: { ...span, same } } });
  };
  return (
    <Dialog title="Allow for a while" confirm="Allow" tone="primary" onConfirm={allow} onClose={onClose}>
      {call && <Heading call={call} />}
      <label>
        Also allow this caller's waiting and later calls of this tool
        <select name="seconds" autofocus onChange={(event) => setLasting(event.currentTarget.value === 'always')}>
          {Object.entries(spans).map(([label, seconds]) => (
            <option key={seconds} value={seconds}>
              {label}
            </option>
          ))}
          <option value="always">Always, in later sessions too</option>
        </select>
      </label>
      {members.length > 0 && (
        <fieldset>
          <legend>Only while these arguments stay the same</legend>
          {members.map((member, index) => (
            <label key={index} class="check">
              <input type="checkbox" name={`same${index}`} defaultChecked={!isContent(member)} />
              <span class="gist">
                <Short text={previewOf(new Map([member]))} />
              </span>
            </label>
          ))}
        </fieldset>
      )}
      <p class="quiet">
        {lasting ? 'It holds until it is revoked.' : 'It holds in this session only.'} Any other argument may have any
        value. You can revoke it under Controls.
      </p>
    </Dialog>
  );
}
