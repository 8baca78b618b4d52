import type { JSX } from 'preact';
import { type Page, get } from '../data/api';
import type { LogEvent } from '../data/events';
import { usePages } from '../data/hooks';
import { useRole } from '../data/identity';
import { type Place, linkTo, linkToLog } from '../data/place';
import { ListEnd, Time, fieldText } from '../parts/common';
import { Short } from '../parts/text';
import { Timeline } from '../parts/timeline';

function SessionList({ principal }: { principal: string }): JSX.Element {
  const query = { types: 'gateway.session_opened', principal, order: 'desc', limit: '50' };
  const pages = usePages(principal, (page) => get<Page<LogEvent>>('gateway/events', { ...query, page }));
  const find = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const text = fieldText(new FormData(event.currentTarget), 'text');
    const byPrincipal = `${linkTo('sessions')}?${new URLSearchParams({ principal: text })}`;
    location.hash = text.startsWith('sesn_') ? linkTo('sessions', text) : byPrincipal;
  };
  return (
    <main class="page">
      <header>
        <h1>Sessions</h1>
        <form onSubmit={find}>
          <input
            name="text"
            aria-label="Principal or session id"
            placeholder="Principal or session id"
            defaultValue={principal}
          />
          <button>Find</button>
        </form>
      </header>
      <div class="card sessions">
        <div class="row head">
          <span>Opened</span>
          <span>Principal</span>
          <span>Agent</span>
          <span>Client</span>
          <span>Session</span>
        </div>
        {pages.items?.map(({ id, processed_at, gateway }) => (
          <a key={id} class="row" href={linkTo('sessions', gateway.session_id)}>
            <Time at={processed_at} />
            <strong>
              <Short text={gateway.principal} />
            </strong>
            <Short text={gateway.agent} />
            <Short text={[gateway.client, gateway.client_version].join(' ')} />
            <code class="quiet">{gateway.session_id}</code>
          </a>
        ))}
        <ListEnd pages={pages} empty="No session has been opened." />
      </div>
    </main>
  );
}

export function Sessions({ id, query }: Place): JSX.Element {
  const isAuditor = useRole('auditor');
  if (!id) return <SessionList principal={query.get('principal') ?? ''} />;
  return (
    <main class="page">
      <header>
        <h1>
          Session{' '}
          <code class="quiet">
            <Short text={id} />
          </code>
        </h1>
        {isAuditor && <a href={linkToLog({ session_id: id })}>Its calls in the log</a>}
      </header>
      <div class="card padded">
        <Timeline
          key={`${id} ${query}`}
          session={id}
          focus={{ id: query.get('step') ?? '', at: query.get('at') ?? '' }}
        />
      </div>
    </main>
  );
}
