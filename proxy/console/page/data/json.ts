// JSON as it was recorded. JSON.parse would round numbers to doubles and move keys that look like indexes.

export class Digits {
  constructor(readonly text: string) {}
}

export type Json = null | boolean | string | Digits | Json[] | Map<string, Json>;

export function parse(text: string): Json {
  const token = /\s*([[\]{},:"]|[\w.+-]+)/y;
  const next = (): string => {
    const found = token.exec(text)?.[1];
    if (found === undefined) throw new SyntaxError('The gateway sent something other than JSON.');
    return found;
  };

  // A regular expression would run out of stack on a very long string.
  const string = (): string => {
    const start = token.lastIndex - 1;
    let end = start + 1;
    while (end < text.length && text[end] !== '"') end += text[end] === '\\' ? 2 : 1;
    token.lastIndex = end + 1;
    return JSON.parse(text.slice(start, end + 1)) as string;
  };

  const eachUntil = (closer: string, read: (first: string) => void): void => {
    for (let first = next(); first !== closer; first = next()) if (first !== ',') read(first);
  };

  const value = (first: string): Json => {
    if (first === '"') return string();
    if (first === '[') {
      const elements: Json[] = [];
      eachUntil(']', (start) => elements.push(value(start)));
      return elements;
    }
    if (first === '{') {
      const members = new Map<string, Json>();
      eachUntil('}', () => {
        const key = string();
        next();
        members.set(key, value(next()));
      });
      return members;
    }
    return /^[-\d]/.test(first) ? new Digits(first) : (JSON.parse(first) as boolean | null);
  };
  return value(next());
}

// With `indent`, one member or element a line.
export function stringify(json: Json, indent = '', margin = ''): string {
  if (json instanceof Digits) return json.text;
  if (json === null || typeof json !== 'object') return JSON.stringify(json);
  const inner = margin + indent;
  const [open, close, parts] = Array.isArray(json)
    ? ['[', ']', json.map((element) => stringify(element, indent, inner))]
    : ['{', '}', [...json].map(([key, member]) => `${JSON.stringify(key)}: ${stringify(member, indent, inner)}`)];
  if (indent === '' || parts.length === 0) return open + parts.join(', ') + close;
  return `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${margin}${close}`;
}

export function at(json: Json | undefined, ...keys: string[]): Json | undefined {
  return keys.reduce((found, key) => (found instanceof Map ? found.get(key) : undefined), json);
}

export function textAt(json: Json | undefined, key: string): string {
  const found = at(json, key);
  return typeof found === 'string' ? found : '';
}

export function atPointer(json: Json | undefined, pointer: string): Json | undefined {
  const keys = pointer.split('/').slice(1);
  return keys.reduce(
    (found, key) =>
      Array.isArray(found) ? found[Number(key)] : at(found, key.replaceAll('~1', '/').replaceAll('~0', '~')),
    json,
  );
}

const usersMembers = new Set(['input', 'pinned', 'current']);

// The gateway's own members as ordinary values. What callers and servers wrote stays exact, and so does `source`,
// which is each whole object.
export function plain(json: Json): unknown {
  if (json instanceof Digits) return Number(json.text);
  if (Array.isArray(json)) return json.map(plain);
  if (!(json instanceof Map)) return json;
  const members = [...json].map(([key, member]) => [key, usersMembers.has(key) ? member : plain(member)]);
  return { ...Object.fromEntries(members), source: json };
}
