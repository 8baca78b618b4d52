import type { JSX } from 'preact';
import { get } from '../data/api';
import { count, dayOf, duration, minuteOf, plural } from '../data/format';
import { useLoad } from '../data/hooks';
import { type Place, linkToLog } from '../data/place';
import { Chart, type Column } from '../parts/chart';
import { Fault, Spans, ToolName } from '../parts/common';

const decisions = ['allow', 'ask', 'deny'] as const;
const tones = { allow: 'good', ask: 'open', deny: 'bad' };
type Counts = Record<(typeof decisions)[number], number>;

interface Figures {
  period_seconds: number;
  decisions: (Counts & { start: string; standing: number })[];
  asking_tools: { server: string; tool: string; asks: number }[];
  answer_milliseconds: number[]; // ascending
}

const spans = { '1h': 'Hour', '24h': 'Day', '7d': 'Week', '30d': '30 days' };
const hoursOf: Record<string, number> = { '1h': 1, '24h': 24, '7d': 168, '30d': 720 };
const startOf = (span: string): string => new Date(Date.now() - (hoursOf[span] ?? 24) * 3_600_000).toISOString();

// The span is whole, so the minute that has just begun is a period of its own. It joins the one before.
function periodsOf({ decisions: all, period_seconds: seconds }: Figures): Figures['decisions'] {
  const [before, last] = all.slice(-2);
  if (!before || !last || seconds === 60) return all;
  const joined = { ...before };
  for (const figure of [...decisions, 'standing'] as const) joined[figure] += last[figure];
  return [...all.slice(0, -2), joined];
}

const callsOf = ({ allow, ask, deny }: Counts): number => allow + ask + deny;
const asksPerHundred = (counts: Counts): number => (100 * counts.ask) / Math.max(callsOf(counts), 1);

const waitLimits = { '< 10 s': 10, '< 30 s': 30, '< 1 min': 60, '< 5 min': 300, '< 1 h': 3600, longer: Infinity };

function waitColumns(waits: number[]): Column[] {
  const under = Object.values(waitLimits).map((seconds) => waits.filter((wait) => wait < seconds * 1000).length);
  return Object.keys(waitLimits).map((label, index) => {
    const value = (under[index] ?? 0) - (under[index - 1] ?? 0);
    return { label, reading: `${label}: ${plural(value, 'answer')}`, parts: [{ tone: 'accent', value }] };
  });
}

function AskingTools({ tools, since }: { tools: Figures['asking_tools']; since: string }): JSX.Element {
  return (
    <section class="card ranking">
      <h2>The tools that ask most</h2>
      {tools.map(({ server, tool, asks }) => (
        <a key={`${server}/${tool}`} href={linkToLog({ server, tool, decision: 'ask', 'created_at[gte]': since })}>
          <ToolName server={server} tool={tool} />
          <span>
            <i class="open" style={{ width: `${(100 * asks) / (tools[0]?.asks ?? asks)}%` }} />
          </span>
          <span>{count(asks)}</span>
        </a>
      ))}
      {tools.length === 0 && <p class="empty">No call has asked in this time.</p>}
    </section>
  );
}

function Charts({ figures }: { figures: Figures }): JSX.Element {
  const { period_seconds: seconds, answer_milliseconds: waits } = figures;
  const periods = periodsOf(figures);
  const total = { allow: 0, ask: 0, deny: 0 };
  for (const period of periods) for (const decision of decisions) total[decision] += period[decision];
  const quantile = (share: number): string => {
    const wait = waits[Math.ceil(share * waits.length) - 1];
    return wait === undefined ? '–' : duration(wait);
  };
  const overTime = (describe: (counts: Counts) => Omit<Column, 'label'>): Column[] =>
    periods.map(({ start, ...counts }) => {
      const { reading, parts } = describe(counts);
      const when = `From ${dayOf(start)}, ${minuteOf(start)}`;
      return { label: seconds > 3600 ? dayOf(start) : minuteOf(start), reading: `${when}: ${reading}`, parts };
    });
  const tiles = {
    Calls: count(callsOf(total)),
    'Denied by policy': count(total.deny),
    Asks: count(total.ask),
    'By standing approval': count(periods.reduce((sum, { standing }) => sum + standing, 0)),
    'Asks per 100 calls': asksPerHundred(total).toFixed(1),
    'Median answer': quantile(0.5),
    '9 in 10 answers within': quantile(0.9),
  };
  const legend = decisions.map((decision) => (
    <span key={decision} class="legend">
      <i class={tones[decision]} /> {decision}
    </span>
  ));
  return (
    <>
      <dl class="tiles">
        {Object.entries(tiles).map(([label, value]) => (
          <div key={label} class="card">
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <div class="charts">
        <Chart
          title="Decisions"
          legend={<>{legend}</>}
          columns={overTime((counts) => ({
            reading: decisions.map((decision) => `${count(counts[decision])} ${decision}`).join(', '),
            parts: decisions.map((decision) => ({ tone: tones[decision], value: counts[decision] })),
          }))}
        />
        <Chart
          title="Asks per 100 calls"
          columns={overTime((counts) => ({
            reading: `${asksPerHundred(counts).toFixed(1)}, in ${plural(callsOf(counts), 'call')}`,
            parts: [{ tone: 'open', value: asksPerHundred(counts) }],
          }))}
        />
        <Chart
          title="Time to answer"
          legend={<>the latest {plural(waits.length, 'answer')}</>}
          columns={waitColumns(waits)}
        />
        <AskingTools tools={figures.asking_tools} since={periods[0]?.start ?? ''} />
      </div>
    </>
  );
}

export function Overview({ query }: Place): JSX.Element {
  const span = Object.keys(spans).find((name) => name === query.get('span')) ?? '24h';
  const { value, error } = useLoad(span, () => get<Figures>('gateway/overview', { since: startOf(span) }), 30);
  return (
    <main class="page">
      <header>
        <h1>Overview</h1>
        <Spans view="overview" labels={spans} current={span} />
      </header>
      <Fault error={error} />
      {value && <Charts figures={value} />}
    </main>
  );
}
