import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { type Page, get } from '../data/api';
import type { Call } from '../data/calls';
import { type LogEvent, gistOf, labelOf, previewOf, textOf } from '../data/events';
import { useLoad } from '../data/hooks';
import { useRole } from '../data/identity';
import { CallDetails, Verdict } from './call';
import { Badge, Fault, Fold, Time, ToolName, toneOf } from './common';
import { Long, Short } from './text';
import { Source } from './value';

type Step = Call | LogEvent;

// All that is told of a session besides its calls.
const eventTypes = [
  ...[
    'user.message',
    'user.interrupt',
    'session.error',
    'session.updated',
    'session.status_terminated',
    'session.deleted',
  ],
  ...[
    'session_opened',
    'client_connected',
    'resource_read',
    'prompt_get',
    'sampling',
    'elicitation',
    'relayed',
    'refused',
  ]
    .concat('standing_approval_revoked', 'marks_cleared')
    .map((name) => `gateway.${name}`),
].map((type) => ['types[]', type]);

const isToday = (time: string): boolean => new Date(time).toDateString() === new Date().toDateString();

function StepRow({ step, mark, open }: { step: Step; mark?: string; open: boolean }): JSX.Element {
  const item = useRef<HTMLLIElement>(null);
  useLayoutEffect(() => {
    if (open) item.current?.scrollIntoView({ block: 'center' });
  }, [open]);
  const isCall = 'status' in step;
  const at = isCall ? step.at : step.processed_at;
  const said = !isCall && step.type === 'user.message' ? textOf(step) : undefined;
  const gist = useMemo(() => (isCall ? previewOf(step.input) : gistOf(step)), [step]);
  const summary = (
    <>
      <Time at={at} day={!isToday(at)} />
      {isCall ? <ToolName server={step.server} tool={step.tool} /> : <span class="kind">{labelOf(step.type)}</span>}
      <span class="gist">{said === undefined && <Short text={gist} />}</span>
      {isCall && <Verdict call={step} />}
      <span class="badges">
        {mark && <span class="quiet">{mark}</span>}
        {isCall && <Badge word={step.status} />}
      </span>
    </>
  );
  return (
    <li ref={item} class={isCall ? toneOf(step.status) : undefined} aria-current={open}>
      <Fold summary={summary} open={open}>
        {() => (isCall ? <CallDetails call={step} /> : <Source json={step.source} />)}
      </Fold>
      {said !== undefined && (
        <blockquote>
          <Long text={said} />
        </blockquote>
      )}
    </li>
  );
}

interface Stretch {
  steps: Step[];
  more: boolean;
}

async function read(path: string, query: string[][], wanted: number): Promise<Stretch> {
  const steps: Step[] = [];
  let page = '';
  do {
    const limit = String(Math.min(wanted - steps.length, 1000));
    const found = await get<Page<Step>>(path, [...query, ['limit', limit], ['page', page]]);
    steps.push(...found.data);
    page = found.next_page ?? '';
  } while (page && steps.length < wanted);
  return { steps, more: page !== '' };
}

// Calls and other events as one list, which ends where the first of them does, so that it has no gap.
function merged(lists: Stretch[], order: 'asc' | 'desc'): Stretch {
  const place = (step?: Step): number => (order === 'asc' ? 1 : -1) * (step?.gateway.seq ?? 0);
  const end = Math.min(...lists.map(({ steps, more }) => (more ? place(steps.at(-1)) : Infinity)));
  const steps = lists.flatMap((list) => list.steps).filter((step) => place(step) <= end);
  return { steps: steps.sort((one, other) => place(one) - place(other)), more: end !== Infinity };
}

interface TimelineProps {
  session: string;
  // The ask beside which it is shown. Then the latest step comes first.
  ask?: string;
  // The step at which it opens.
  focus?: { id: string; at: string };
}

// To be keyed by the session.
export function Timeline({ session, ask, focus }: TimelineProps): JSX.Element {
  const [wanted, setWanted] = useState(ask ? 30 : 150);
  const isAuditor = useRole('auditor');
  const id = encodeURIComponent(session);
  const own = isAuditor ? [['session_id', session]] : [];
  const eventsPath = isAuditor ? 'gateway/events' : `sessions/${id}/events`;
  const callsPath = isAuditor ? 'gateway/calls' : `gateway/sessions/${id}/calls`;
  const stretch = async (order: 'asc' | 'desc', bound: string): Promise<Stretch> => {
    const query = [...own, ['order', order], [bound, focus?.at ?? '']];
    const lists = [
      read(callsPath, [...query, ['results', 'true']], wanted),
      read(eventsPath, [...query, ...eventTypes], wanted),
    ];
    return merged(await Promise.all(lists), order);
  };

  // A session can hold megabytes, so it is read again only when it has grown, or a call may end elsewhere.
  const held = useRef<{ last?: string; earlier: Stretch; later: Stretch }>();
  const load = async (): Promise<NonNullable<typeof held.current>> => {
    const last = (await read(eventsPath, [...own, ['order', 'desc']], 1)).steps[0]?.id;
    const known = held.current;
    const moves = (step: Step): boolean =>
      'status' in step && (step.status === 'running' || step.status === 'approved');
    if (known && known.last === last && ![...known.earlier.steps, ...known.later.steps].some(moves)) return known;
    const earlier = await stretch('desc', 'created_at[lte]');
    const later = focus?.at ? await stretch('asc', 'created_at[gt]') : { steps: [], more: false };
    return (held.current = { last, earlier, later });
  };
  const { value, error, reload } = useLoad(session, load, 3);

  const more = (label: string): JSX.Element => (
    <button
      class="more"
      onClick={() => {
        held.current = undefined;
        setWanted(wanted * 3);
        reload();
      }}
    >
      Show {label} steps
    </button>
  );
  const latestFirst = value?.earlier.steps ?? [];
  const steps = ask ? latestFirst : [...latestFirst].reverse().concat(value?.later.steps ?? []);
  return (
    <>
      <Fault error={error} />
      {!ask && value?.earlier.more && more('earlier')}
      {value && steps.length === 0 && <p class="empty">The log has no events of this session.</p>}
      <ol class="timeline">
        {steps.map((step) => (
          <StepRow
            key={step.id}
            step={step}
            mark={step.id === ask ? 'this call' : undefined}
            open={step.id === focus?.id}
          />
        ))}
      </ol>
      {ask && value?.earlier.more && more('earlier')}
      {value?.later.more && more('later')}
    </>
  );
}
