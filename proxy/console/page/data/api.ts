import { currentToken, faultOf, signOut } from './credential';
import { parse, plain } from './json';

export interface Page<T> {
  data: T[];
  next_page?: string | null;
  progress?: { searched: number; of: number };
}

export type Query = Record<string, string> | string[][];

// With status 0 there was no answer, so a change may or may not have been made.
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

// `path` is relative to /v1/, wherever a reverse proxy has put that. `seconds` is how long the answer may take to begin.
async function request(method: string, path: string, seconds: number, body?: object): Promise<Response> {
  const headers = { authorization: `Bearer ${await currentToken()}`, 'content-type': 'application/json' };
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), seconds * 1000);
  const response = await fetch(`v1/${path}`, { method, headers, body: JSON.stringify(body), signal: patience.signal })
    .catch(() => {
      const fault = patience.signal.aborted ? 'The gateway is not answering.' : 'The gateway cannot be reached.';
      throw new ApiError(method === 'GET' ? fault : `${fault} It may have made the change all the same.`, 0);
    })
    .finally(() => clearTimeout(timer));
  if (response.status === 401) {
    const reason = 'Your sign-in has ended.';
    signOut(reason);
    throw new ApiError(reason, 401);
  }
  if (!response.ok) throw new ApiError(await faultOf(response), response.status);
  return response;
}

export async function get<T>(path: string, query: Query = {}, seconds = 30): Promise<T> {
  const given = [...new URLSearchParams(query)].filter(([, value]) => value !== '');
  const response = await request('GET', given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path, seconds);
  return plain(parse(await response.text())) as T;
}

export const list = async <T>(path: string, query?: Query): Promise<T[]> => (await get<Page<T>>(path, query)).data;

export async function send(method: 'POST' | 'DELETE', path: string, body?: object): Promise<void> {
  await request(method, path, 10, body);
}

function save(content: Blob, name: string): void {
  const link = Object.assign(document.createElement('a'), { href: URL.createObjectURL(content), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// A link could not carry the credential.
export async function download(path: string, name: string): Promise<void> {
  save(await (await request('GET', path, 30)).blob(), name);
}
