import type { Answered, Mark, Reason } from './calls';
import { type Json, stringify } from './json';

export interface Check {
  id: string;
  decision: string;
  message?: string;
}

export interface LogEvent {
  type: string;
  id: string;
  processed_at: string;
  source: Json;
  mcp_server_name?: string;
  name?: string;
  input?: Json;
  evaluated_permission?: string;
  evaluation?: { type: string };
  content?: { type: string; text?: string }[];
  error?: { message?: string };
  result?: string;
  deny_message?: string;
  tool_use_id?: string;
  mcp_tool_use_id?: string;
  custom_tool_use_id?: string;
  gateway: {
    source: Map<string, Json>;
    seq: number;
    session_id?: string;
    principal?: string;
    address?: string;
    agent?: string;
    client?: string;
    client_version?: string;
    server?: string;
    tool?: string;
    outcome?: string;
    policy_digest?: string;
    method?: string;
    reason?: Reason;
    observed?: { rule: string; effect: string }[];
    sets_marks?: Mark[];
    checks?: Check[];
    standing_approval?: object;
    input_truncated?: boolean;
    result_truncated?: boolean;
    approvers?: 'self' | (string[] | { min_approvals: number })[]; // one group of each list
    erased?: boolean;
    // Of an open ask.
    waiting?: boolean;
    may_allow?: boolean;
    answers?: Answered[];
    still_needs?: string;
    always_covers?: string;
    expires_at?: string;
  };
}

export const textOf = (event: LogEvent): string =>
  (event.content ?? []).map((block) => block.text ?? `(${block.type})`).join('\n');

export const labelOf = (name: string): string => name.replace(/^gateway\./, '').replace(/[._]/g, ' ');

const isPath = (text: string): boolean =>
  /^[^\s/\\]*[/\\]\S*$|^(?:[A-Za-z]:\\|~?\/)[^\n]*$/.test(text) && !text.includes('://');

// A path loses its start, since its end names the file.
function brief(json: Json, width: number): string {
  if (
    Array.isArray(json) &&
    json.length > 0 &&
    json.length <= 12 &&
    json.every((element) => typeof element === 'string')
  )
    return json.map((element) => brief(element, width)).join(', ');
  if (Array.isArray(json) && json[0] instanceof Map && stringify(json).length > 200) return `a list of ${json.length}`;
  const text = typeof json === 'string' ? json : stringify(json);
  return text.length > width && text.length < 4096 && isPath(text) ? `…${[...text].slice(-width).join('')}` : text;
}

const isTarget = (key: string): boolean => /path|file(?:name)?$|source|destination|url|uri|command|sql/i.test(key);

// What a call acts on comes first, so that a long text cannot push it out of sight.
export function previewOf(input: Json | undefined, pathWidth = 32): string {
  if (!(input instanceof Map)) return '';
  const members = [...input].sort(([one], [other]) => Number(isTarget(other)) - Number(isTarget(one))).slice(0, 12);
  return members.map(([key, value]) => `${key}: ${brief(value, pathWidth)}`).join(', ');
}

const shownElsewhere = new Set(['seq', 'session_id', 'principal', 'credential', 'address', 'server', 'tool']);

export function gistOf(event: LogEvent): string {
  if (event.input) return previewOf(event.input);
  if (event.result) return event.deny_message ?? (event.gateway.standing_approval ? 'standing approval' : '');
  if (event.content) return textOf(event);
  const message = event.error?.message ?? event.gateway.reason?.message;
  if (message) return message;
  return previewOf(new Map([...event.gateway.source].filter(([key]) => !shownElsewhere.has(key))));
}

export const hasMask = (input: Json | undefined): boolean => stringify(input ?? null).includes('[masked:');
