import type { JSX } from 'preact';
import { get, list } from '../data/api';
import type { LogEvent } from '../data/events';
import { duration } from '../data/format';
import { useLoad } from '../data/hooks';
import { Digits, type Json, at, stringify, textAt } from '../data/json';
import { linkToLog } from '../data/place';
import { Badge, Fault, Fold } from '../parts/common';
import { Short } from '../parts/text';
import { Source } from '../parts/value';

async function currentPolicy(): Promise<Json | undefined> {
  const types = ['gateway.config_loaded', 'gateway.config_reloaded'].map((type) => ['types[]', type]);
  const [latest] = await list<LogEvent>('gateway/events', [...types, ['order', 'desc'], ['limit', '1']]);
  const digest = latest?.gateway.policy_digest;
  return digest ? (await get<{ source: Json }>(`gateway/policies/${digest}`)).source : undefined;
}

const elementsOf = (json: Json | undefined): Json[] => (Array.isArray(json) ? json : []);

interface Entry {
  json: Json;
  origin: string; // empty for the config file itself
}

// A rule file is an object like `gateway`, or only a list of rules.
function filesIn(holder: Json | undefined, origin: string): [Json | undefined, string][] {
  return elementsOf(at(holder, 'rule_file_contents')).map((file) => [
    Array.isArray(file) ? new Map([['rules', file]]) : file,
    origin,
  ]);
}

function entriesOf(policy: Json | undefined, member: string): Entry[] {
  const holders: [Json | undefined, string][] = [
    [at(policy, 'gateway'), ''],
    ...filesIn(policy, 'a rule file'),
    ...elementsOf(at(policy, 'bundle_contents')).flatMap((bundle) =>
      filesIn(bundle, `the bundle ${textAt(bundle, 'name')}`),
    ),
  ];
  return holders.flatMap(([holder, origin]) => {
    const found = at(holder, member);
    const named =
      found instanceof Map
        ? [...found].map(
            ([id, values]) =>
              new Map([
                ['id', id],
                ['values', values],
              ]),
          )
        : elementsOf(found);
    return named.map((json) => ({ json, origin }));
  });
}

const selectors = ['servers', 'tools', 'agents', 'principals', 'groups', 'effects'].flatMap((name) => [
  name,
  `except_${name}`,
]);

function scopeOf(json: Json): string {
  const named = [...selectors, 'after'].flatMap((name) => {
    const values = elementsOf(at(json, name));
    return values.length > 0 ? [`${name.replace('_', ' ')}: ${values.map(String).join(', ')}`] : [];
  });
  return (named.join('; ') || 'every call') + (at(json, 'when') ? ', on conditions' : '');
}

function limitOf(json: Json): string {
  const digits = (key: string): string => {
    const found = at(json, key);
    return found instanceof Digits ? found.text : '';
  };
  const most = at(json, 'sum') ? `${digits('max')} as the sum of ${textAt(json, 'sum')}` : `${digits('calls')} calls`;
  const per = textAt(json, 'per') === 'all' ? 'for all together' : 'for each principal';
  return `At most ${most} in ${duration(1000 * Number(digits('seconds')))}, ${per} (${scopeOf(json)})`;
}

function Effect({ rule }: { rule: Json }): JSX.Element {
  const effect = textAt(rule, 'effect');
  if (textAt(rule, 'mode') === 'observe') return <span class="badge observing">only observes: would {effect}</span>;
  const people = at(rule, 'min_approvals');
  return (
    <>
      {people instanceof Digits && <span class="quiet">{people.text} approvers</span>}
      {effect === 'mark' && <Short text={textAt(rule, 'mark')} />}
      <Badge word={effect} />
    </>
  );
}

const kinds: { member: string; heading: string; gist: (json: Json) => string }[] = [
  {
    member: 'rules',
    heading: "Rules of the gateway, which come before each tool's policy",
    gist: (rule) => textAt(rule, 'message') || textAt(rule, 'description') || scopeOf(rule),
  },
  { member: 'rate_limits', heading: 'Rate limits', gist: limitOf },
  {
    member: 'checkers',
    heading: 'Checkers',
    gist: (json) => `${textAt(json, 'type')}, on the ${textAt(json, 'on') || 'call'} (${scopeOf(json)})`,
  },
  { member: 'lists', heading: 'Lists', gist: (json) => stringify(at(json, 'values') ?? null) },
];

function EntryRow({ json, origin, member, gist }: Entry & (typeof kinds)[number]): JSX.Element {
  const id = textAt(json, 'id');
  const summary = (
    <>
      <span class="tool">
        <Short text={id || 'no id'} />
      </span>
      <span class="gist">
        <Short text={gist(json)} />
      </span>
      <span class="badges">
        {origin && (
          <span class="quiet">
            <Short text={`in ${origin}`} />
          </span>
        )}
        {member === 'rules' && <Effect rule={json} />}
      </span>
    </>
  );
  return (
    <Fold summary={summary}>
      {() => (
        <>
          {id && (member === 'rules' || member === 'rate_limits') && (
            <a href={linkToLog({ rule: id })}>Its calls in the log</a>
          )}
          <Source json={json} />
        </>
      )}
    </Fold>
  );
}

export function Rules(): JSX.Element {
  const { value: policy, error } = useLoad('rules', currentPolicy, 30);
  return (
    <>
      <Fault error={error} />
      {kinds.map((kind) => {
        const entries = entriesOf(policy, kind.member);
        return (
          entries.length > 0 && (
            <section key={kind.member}>
              <h2>{kind.heading}</h2>
              <div class="card tools">
                {entries.map((entry, index) => (
                  <EntryRow key={index} {...entry} {...kind} />
                ))}
              </div>
            </section>
          )
        );
      })}
    </>
  );
}
