import { get } from './api';
import { type LogEvent, labelOf } from './events';
import type { Json } from './json';

export interface Mark {
  mark: string;
  rule: string;
  event_id?: string;
  server?: string;
  tool?: string;
  principal?: string;
  session_id?: string;
  expires_at?: string;
}

export interface Reason {
  code: string;
  rule?: string;
  message?: string;
  marks?: Mark[];
}

export interface Answered {
  by: string;
  result: 'allow' | 'deny';
  at: string;
  message?: string;
  standing_approval?: string;
  answered_in_host?: boolean;
}

export const statuses = [
  'waiting',
  'approved',
  'running',
  'completed',
  'tool_error',
  'denied',
  'rejected',
  'not_run',
  'unknown',
] as const;

// A row of GET /v1/gateway/calls.
export interface Call {
  id: string;
  at: string;
  session_id: string;
  principal: string;
  server: string;
  tool: string;
  input?: Json;
  decision?: string;
  policy?: string;
  reason?: Reason;
  answers: Answered[];
  status: (typeof statuses)[number];
  ran_at?: string;
  ran_in_session_id?: string;
  ended_at?: string;
  end_reason?: string;
  result?: LogEvent;
  tool_description?: string;
  gateway: LogEvent['gateway'];
}

export const getCall = (id: string, seconds?: number): Promise<Call> =>
  get(`gateway/calls/${encodeURIComponent(id)}`, {}, seconds);

export const isUnfinished = ({ status }: Call): boolean => ['waiting', 'approved', 'running'].includes(status);

// An open ask's event as its row.
export function callOf(ask: LogEvent): Call {
  const { gateway } = ask;
  return {
    id: ask.id,
    at: ask.processed_at,
    session_id: gateway.session_id ?? '',
    principal: gateway.principal ?? '',
    server: gateway.server ?? ask.mcp_server_name ?? '',
    tool: ask.name ?? '',
    input: ask.input,
    decision: 'ask',
    policy: ask.evaluation?.type,
    reason: gateway.reason,
    answers: gateway.answers ?? [],
    status: 'waiting',
    gateway,
  };
}

const askedEachTime: Record<string, string> = {
  rule: 'A rule covers this call.',
  definition_changed: 'The server has changed this tool since it was accepted.',
  new_tool: 'This tool is new, and no admin has accepted it.',
  too_complex: 'The call is too large or intricate to be checked in full.',
  checker: 'A checker objects to this call.',
};

const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function reasonOf({ reason, policy }: Call): string {
  if (!reason) return policy === 'always_ask' ? 'The policy for this tool is to always ask.' : '';
  const text = reason.message ?? askedEachTime[reason.code] ?? labelOf(reason.code);
  if (reason.code === 'stopped') return `An administrator's stop refused it. ${reason.message ?? ''}`.trim();
  return reason.rule && reason.message ? text : capital(text);
}

// In a word or two: the rule, or else the finding.
export function causeOf({ reason, policy, decision }: Call): string {
  if (reason?.rule) return `${reason.code === 'rate_limited' ? 'limit' : 'rule'} ${reason.rule}`;
  if (!reason || (decision === 'allow' && reason.code === 'read_only')) return '';
  if (reason.code === 'stopped') return 'a stop';
  return policy === 'auto' ? `auto: ${labelOf(reason.code)}` : labelOf(reason.code);
}

// No standing approval can cover what a rule or a pin asks about.
export const needsPerson = ({ reason }: Call): boolean =>
  Boolean(reason?.rule) || (reason?.code ?? '') in askedEachTime;

export const peopleOf = (answers: Answered[]): string => answers.map(({ by }) => by).join(' and ');

const endings: Record<string, string> = {
  expired: 'nobody answered in time',
  approval_expired: 'the caller never came back for the approval',
  cancelled: 'it was cancelled',
  interrupted: 'the user interrupted it',
  stopped: "an administrator's stop refused it",
  timeout: 'the server took too long',
  server_unavailable: 'the server failed',
  gateway_restarted: 'the gateway stopped during it',
  definition_changed: 'the tool changed meanwhile',
  rule: 'a rule came to cover it',
};

export function endingOf({ status, end_reason: code }: Call): string {
  const cause = code ? `: ${endings[code] ?? labelOf(code)}` : '';
  return {
    waiting: 'It is waiting for an answer.',
    approved: 'It has not run yet, and runs when its caller comes back for it.',
    running: 'It is running.',
    completed: 'It has run.',
    tool_error: 'It has run, and the tool reported an error.',
    denied: 'It was denied by policy, and did not run.',
    rejected: 'It did not run.',
    not_run: `It did not run${cause}.`,
    unknown: `It may have run${cause}.`,
  }[status];
}

// Who answered, and what came of it.
export function fateOf(call: Call): string {
  const denial = call.answers.find(({ result }) => result === 'deny');
  const how = call.answers.at(-1)?.standing_approval ? ', with a standing approval' : '';
  const answer = denial ? `${denial.by} denied it.` : `${peopleOf(call.answers)} allowed it${how}.`;
  return call.answers.length > 0 ? `${answer} ${endingOf(call)}` : endingOf(call);
}
