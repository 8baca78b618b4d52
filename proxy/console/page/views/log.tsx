import type { JSX } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import { type Page, download, get, list } from '../data/api';
import { type Call, getCall } from '../data/calls';
import { type LogEvent, gistOf, labelOf, previewOf } from '../data/events';
import { useAction, useLoad, usePages } from '../data/hooks';
import { type Place, linkTo, linkToStep } from '../data/place';
import { CallDetails, Verdict } from '../parts/call';
import { Badge, Fault, Fold, ListEnd, Time, ToolName } from '../parts/common';
import { Short } from '../parts/text';
import { Source } from '../parts/value';
import { Field, callFilters, eventFilters, fieldsOf, filtersFor, typedFilters } from './log_filters';

// A row has no result, and may have moved on since it was listed.
function Unfolded({ listed }: { listed: Call }): JSX.Element {
  const call = useLoad(listed.id, () => getCall(listed.id)).value ?? listed;
  return (
    <>
      <CallDetails call={call} />
      <p>
        <a href={linkToStep(call.session_id, call.id, call.at)}>Its session</a> <code class="quiet">{call.id}</code>
      </p>
    </>
  );
}

function CallRow({ call }: { call: Call }): JSX.Element {
  const summary = (
    <>
      <Time at={call.at} />
      <Short text={call.principal} />
      <ToolName server={call.server} tool={call.tool} />
      <span class="gist">
        <Short text={useMemo(() => (call.gateway.erased ? 'erased' : previewOf(call.input)), [call])} />
      </span>
      <Verdict call={call} />
      <span class="badges">
        <Badge word={call.status} />
      </span>
    </>
  );
  return <Fold summary={summary}>{() => <Unfolded listed={call} />}</Fold>;
}

function EventRow({ event }: { event: LogEvent }): JSX.Element {
  const { principal, session_id: session, outcome, server, tool } = event.gateway;
  const answer = event.result && (event.result === 'allow' ? 'allowed' : 'denied');
  const step = event.mcp_tool_use_id ?? event.tool_use_id ?? event.custom_tool_use_id ?? event.id;
  const summary = (
    <>
      <Time at={event.processed_at} />
      <span class="kind">{labelOf(event.type.replace(/^agent\.(mcp_)?/, ''))}</span>
      <Short text={principal} />
      <ToolName server={event.mcp_server_name ?? server} tool={event.name ?? tool} />
      <span class="gist">
        <Short text={useMemo(() => gistOf(event), [event])} />
      </span>
      <span class="badges">
        <Badge word={event.evaluated_permission ?? outcome ?? answer} />
      </span>
    </>
  );
  return (
    <Fold summary={summary}>
      {() => (
        <>
          {session && <a href={linkToStep(session, step, event.processed_at)}>Its session</a>}
          <Source json={event.source} />
        </>
      )}
    </Fold>
  );
}

const namesOfEvents: Record<string, string> = {
  types: 'type',
  'types[]': 'type',
  principal: 'principal',
  server: 'server',
  tool: 'tool',
  session_id: 'session',
};

// An empty log would not tell a typo from an absence.
async function unknownNames(given: string[][]): Promise<string> {
  const sentences = given.map(async ([name = '', value = '']) => {
    if (!namesOfEvents[name] || (await list('gateway/events', { [name]: value, limit: '1' })).length > 0) return [];
    return [`Nothing in the log has the ${namesOfEvents[name]} “${value}”. Check its spelling.`];
  });
  return (await Promise.all(sentences)).flat().join(' ');
}

function Matches({ given, ofEvents }: { given: string[][]; ofEvents: boolean }): JSX.Element {
  const pages = usePages('', (page) =>
    get<Page<Call | LogEvent>>(
      ofEvents ? 'gateway/events' : 'gateway/calls',
      [...given, ['order', 'desc'], ['page', page]],
      300,
    ),
  );
  const isEmpty = pages.items?.length === 0 && !pages.busy && !pages.more;
  const hint = useLoad(String(isEmpty), () => unknownNames(isEmpty ? given : [])).value;
  const rows = useMemo(
    () =>
      pages.items?.map((item) =>
        'status' in item ? <CallRow key={item.id} call={item} /> : <EventRow key={item.id} event={item} />,
      ),
    [pages.items],
  );
  return (
    <div class={ofEvents ? 'card log events' : 'card log calls'}>
      {rows}
      <ListEnd
        pages={pages}
        empty={`No ${ofEvents ? 'event' : 'call'} matches. ${hint || 'Names are compared exactly.'}`}
      />
    </div>
  );
}

export function Log({ id, query }: Place): JSX.Element {
  const ofEvents = id === 'events' || query.has('types') || query.has('types[]');
  const [searches, setSearches] = useState(0);
  const exporting = useAction();
  const form = useRef<HTMLFormElement>(null);
  const fields = fieldsOf(filtersFor(ofEvents ? eventFilters : callFilters, query), query);
  const start = linkTo('log', ofEvents ? 'events' : '');

  const search = (): URLSearchParams => {
    const wanted = new URLSearchParams(form.current ? typedFilters(form.current, fields) : []);
    if (String(wanted) === String(query)) setSearches(searches + 1);
    location.hash = `${start}?${wanted}`;
    return wanted;
  };
  // What is exported is what the form says, and the list follows.
  const exportMatches = (): Promise<void> =>
    ofEvents
      ? download(`gateway/events/export?format=csv&${search()}`, 'mcpgate-events.csv')
      : download(`gateway/calls/export?${search()}`, 'mcpgate-calls.csv');
  return (
    <main class="page">
      <header>
        <h1>Log</h1>
        <nav class="segments" aria-label="Rows">
          <a href={linkTo('log')} aria-current={!ofEvents}>
            Calls
          </a>
          <a href={linkTo('log', 'events')} aria-current={ofEvents}>
            Events
          </a>
        </nav>
      </header>
      <form
        key={`${start}${query}`}
        ref={form}
        class="filters"
        onSubmit={(event) => {
          event.preventDefault();
          search();
        }}
      >
        {fields.map((field, index) => (
          <Field key={index} index={index} {...field} />
        ))}
        <span>
          <button class="primary">Search</button>
          {String(query) !== '' && <a href={start}>Clear</a>}
          <button type="button" disabled={exporting.busy} onClick={() => exporting.run(exportMatches)}>
            Export matches as CSV
          </button>
          <button
            type="button"
            disabled={exporting.busy}
            onClick={() => exporting.run(() => download('gateway/events/export', 'mcpgate-log.jsonl'))}
          >
            Export all with proofs
          </button>
        </span>
      </form>
      <Fault error={exporting.error} />
      <Matches key={`${start} ${searches} ${query}`} given={[...query]} ofEvents={ofEvents} />
    </main>
  );
}
