import type { JSX } from 'preact';
import { list } from '../data/api';
import { plural } from '../data/format';
import { useLoad } from '../data/hooks';
import { linkTo } from '../data/place';
import type { Tool } from '../views/change';
import type { Server } from '../views/servers';
import { type Stop, stopsEverything } from '../views/stops';
import { Short } from './text';

interface Alert {
  text: string;
  link: string;
  tone: string;
}

async function findAlerts(): Promise<Alert[]> {
  const [stops, servers, changed] = await Promise.all([
    list<Stop>('gateway/stops'),
    list<Server>('gateway/servers'),
    list<Tool>('gateway/tools', { to_review: 'true' }),
  ]);
  const alerts: Alert[] = [];
  const stopped = stops.filter(({ kind }) => kind !== 'offboarded');
  if (stopped.some(stopsEverything))
    alerts.push({ text: 'Everything is stopped', link: linkTo('controls'), tone: 'bad' });
  else if (stopped.length > 0)
    alerts.push({ text: `${plural(stopped.length, 'stop')} in force`, link: linkTo('controls'), tone: 'open' });
  const [down, ...alsoDown] = servers.filter(({ state }) => state === 'failed');
  if (down) {
    const text = alsoDown.length > 0 ? `${alsoDown.length + 1} servers are down` : `${down.name} is down`;
    alerts.push({ text, link: linkTo('servers', down.name), tone: 'bad' });
  }
  if (changed[0])
    alerts.push({
      text: plural(changed.length, 'changed tool'),
      link: linkTo('servers', changed[0].server),
      tone: 'open',
    });
  return alerts;
}

// What needs an admin, in every view.
export function Alerts(): JSX.Element {
  const { value: alerts = [] } = useLoad('alerts', findAlerts, 3);
  return (
    <div class="alerts" role="status">
      {alerts.map(({ text, link, tone }) => (
        <a key={text} class={`badge ${tone}`} href={link}>
          <Short text={text} />
        </a>
      ))}
    </div>
  );
}
