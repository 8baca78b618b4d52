import type { JSX } from 'preact';
import { statuses } from '../data/calls';
import { labelOf } from '../data/events';
import { fieldText } from '../parts/common';

export interface Filter {
  name: string; // the API's parameter, also in the page's address
  label: string;
  hint?: string;
  choices?: Record<string, string>;
  isTime?: true;
  wide?: true;
}

const plainly = (...names: string[]): Record<string, string> =>
  Object.fromEntries(names.map((name) => [name, labelOf(name)]));

const principal = { name: 'principal', label: 'Principal' };
const names: Filter[] = [principal, { name: 'server', label: 'Server' }, { name: 'tool', label: 'Tool' }];
const outcome = {
  name: 'outcome',
  label: 'Outcome',
  choices: plainly('completed', 'tool_error', 'not_run', 'unknown'),
};
const rest: Filter[] = [
  { name: 'created_at[gte]', label: 'From', isTime: true },
  { name: 'created_at[lt]', label: 'Before', isTime: true },
  { name: 'arg', label: 'Argument', hint: '/channel_id=C1' },
  { name: 'session_id', label: 'Session' },
];

export const callFilters: Filter[] = [
  { name: 'value', label: 'Text in any value', hint: "A file's name, an address, part of a command", wide: true },
  {
    name: 'status',
    label: 'Status',
    choices: {
      'denied,rejected': 'denied, by policy or a person',
      ...plainly(...statuses),
      approved: 'approved, not yet run',
      denied: 'denied by policy',
      rejected: 'rejected by a person',
    },
  },
  ...names,
  { name: 'approver', label: 'Approver' },
  { name: 'rule', label: 'Rule' },
  { name: 'group', label: 'Group' },
  { name: 'decision', label: 'Decision of the policy', choices: plainly('allow', 'ask', 'deny') },
  ...rest,
];

export const eventFilters: Filter[] = [
  { name: 'types', label: 'Event type', hint: 'gateway.config_reloaded', wide: true },
  ...names,
  ...rest,
];

// A link may name more than the form has, and nothing may filter unseen.
export function filtersFor(usual: Filter[], query: URLSearchParams): Filter[] {
  const others = [...new Set(query.keys())].filter((name) => !usual.some((filter) => filter.name === name));
  return [...usual, ...others.map((name) => (name === outcome.name ? outcome : { name, label: name }))];
}

// A parameter that a link repeats gets a field for each value.
export function fieldsOf(filters: Filter[], query: URLSearchParams): (Filter & { value: string })[] {
  return filters.flatMap((filter) =>
    (query.has(filter.name) ? query.getAll(filter.name) : ['']).map((value) => ({ ...filter, value })),
  );
}

// As a datetime-local field holds it.
function localTime(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? '';
}

export function typedFilters(form: HTMLFormElement, fields: (Filter & { value: string })[]): string[][] {
  const typed = new FormData(form);
  return fields.flatMap(({ name, isTime, value }, index) => {
    const text = fieldText(typed, `field${index}`);
    if (!text || !isTime) return text ? [[name, text]] : [];
    // The field has no seconds, which a link may have.
    return [[name, text === localTime(value) ? value : new Date(text).toISOString()]];
  });
}

export function Field({
  label,
  hint,
  choices,
  isTime,
  wide,
  value,
  index,
}: Filter & { value: string; index: number }): JSX.Element {
  const name = `field${index}`;
  return (
    <label class={wide ? 'wide' : undefined}>
      {label}
      {choices ? (
        <select name={name}>
          {Object.entries({ '': 'any', ...choices, [value]: choices[value] ?? (value || 'any') }).map(
            ([choice, text]) => (
              <option key={choice} value={choice} selected={choice === value}>
                {text}
              </option>
            ),
          )}
        </select>
      ) : (
        <input
          name={name}
          type={isTime ? 'datetime-local' : 'text'}
          defaultValue={isTime ? localTime(value) : value}
          placeholder={hint}
          autocapitalize="off"
          spellcheck={false}
        />
      )}
    </label>
  );
}
