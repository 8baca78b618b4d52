import { useRef } from 'preact/hooks';
import { type Page, get } from '../data/api';
import { type Call, callOf } from '../data/calls';
import type { LogEvent } from '../data/events';
import { type Loaded, useLoad } from '../data/hooks';

export interface Ask {
  call: Call;
  waiting: boolean;
}

export interface OpenAsks {
  asks: Ask[]; // oldest first
  more: boolean;
  callers: { principal: string; asks: number }[]; // of all open asks
}

interface AskStates {
  data: { id: string; waiting: boolean; allows: number }[];
  has_more: boolean;
  callers: OpenAsks['callers'];
}

// A gateway that hangs must not look like one with nothing to ask.
const patienceSeconds = 4;

const getAsk = (id: string): Promise<Call | undefined> =>
  get<LogEvent>(`gateway/asks/${encodeURIComponent(id)}`).then(callOf, () => undefined);

async function fetchNew(states: AskStates['data'], calls: Map<string, Call>): Promise<void> {
  const firstNew = states.findIndex(({ id }) => !calls.has(id));
  let page = firstNew < 0 ? null : (states[firstNew - 1]?.id ?? '');
  for (let missing = states.length - firstNew; page !== null && missing > 0;) {
    const found: Page<LogEvent> = await get('gateway/asks', { page, limit: String(missing) });
    for (const ask of found.data) calls.set(ask.id, callOf(ask));
    missing -= found.data.length;
    page = found.next_page ?? null;
  }
}

// Polls the asks' states, since a caller that stops waiting leaves no event. A call is fetched again only when it has
// gained an allow. `linked` is included even if it is another caller's, or lies past the end of a very long inbox.
export function useOpenAsks(linked: string, caller: string): Loaded<OpenAsks> {
  const wanted = useRef(linked);
  wanted.current = linked;
  const known = useRef(new Map<string, Call>());
  const load = async (): Promise<OpenAsks> => {
    const states = await get<AskStates>('gateway/inbox', { principal: caller }, patienceSeconds);
    const calls = new Map(known.current);
    if (!caller) await fetchNew(states.data, calls);
    const stale = states.data.filter(({ id, allows }) => calls.get(id)?.answers.length !== allows).map(({ id }) => id);
    for (const call of await Promise.all(stale.map(getAsk))) if (call) calls.set(call.id, call);
    const asks = states.data.flatMap(({ id, waiting }) => {
      const call = calls.get(id);
      return call ? [{ call, waiting }] : [];
    });
    known.current = new Map(asks.map(({ call }) => [call.id, call]));
    if ((states.has_more || caller) && wanted.current && !known.current.has(wanted.current)) {
      const call = await getAsk(wanted.current);
      if (call) asks.push({ call, waiting: call.gateway.waiting ?? false });
    }
    return { asks, more: states.has_more, callers: states.callers };
  };
  return useLoad(`asks of ${caller}`, load, 1);
}
