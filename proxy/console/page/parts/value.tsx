import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Call } from '../data/calls';
import { languageOf, piecesOf } from '../data/code';
import { type Line, diff } from '../data/diff';
import { count } from '../data/format';
import { type Json, stringify } from '../data/json';
import { Diff } from './diff';
import { Long, textStep } from './text';

// Without quotation marks, such a string would pass for another type or hide its ends.
const ambiguous = /^(?:|true|false|null|[-+.\deE]+|\[\]|\{\})$|^\s|\s$/;
// Deeper than this, indenting leaves no room to read.
const deepest = 5;
const patchStart = /^(?:\*\*\* Begin Patch|diff --git |--- .*\n\+\+\+ |@@ )/;

interface Place {
  depth: number;
  call?: Call;
}

// The keys of an edit's text before and after, such as oldText and newText.
function editKeys(json: Map<string, Json>): [string, string] | undefined {
  for (const [key, value] of json) {
    const other = key === 'search' ? 'replace' : key.replace(/^old/, 'new');
    const isText = /^(?:search|old_?(?:text|str|string|content|source|code)?)$/i.test(key);
    if (isText && other !== key && typeof value === 'string' && typeof json.get(other) === 'string')
      return [key, other];
  }
  return undefined;
}

const holdsEdits = (json: Json): boolean =>
  Array.isArray(json) && json[0] instanceof Map && editKeys(json[0]) !== undefined;

const linesOf = (text: Json | undefined): string[] => (typeof text === 'string' && text ? text.split('\n') : []);

function patchLine(text: string): Line {
  if (/^(?:\+\+\+|---) /.test(text) || !/^[-+]/.test(text)) return { change: 'same', text: text.replace(/^ /, '') };
  return { change: text.startsWith('+') ? 'added' : 'removed', text: text.slice(1) };
}

function Text({ name, text, call }: { name: string; text: string; call?: Call }): JSX.Element {
  const language = text.trim() === '' ? undefined : languageOf(name, text);
  // Never what may be run, in which a line that looks removed would run all the same.
  if (!language && patchStart.test(text)) return <Diff lines={text.split('\n').map(patchLine)} />;
  if (!language) {
    return (
      <span class={ambiguous.test(text) ? 'quoted' : undefined}>
        <Long text={text} />
      </span>
    );
  }
  return (
    <code class="code">
      {piecesOf(text, language, call).map(({ text: piece, asks }, index) =>
        asks ? (
          <mark key={index} title="The part that the finding is about">
            <Long text={piece} />
          </mark>
        ) : (
          <Long key={index} text={piece} />
        ),
      )}
    </code>
  );
}

function Member({ name, wide, children }: { name: string; wide?: boolean; children: JSX.Element }): JSX.Element {
  return (
    <div class={wide ? 'wide' : undefined}>
      <dt>
        <Long text={name} />
      </dt>
      <dd>{children}</dd>
    </div>
  );
}

function Members({ members, depth, call }: Place & { members: Map<string, Json> }): JSX.Element {
  const [length, setLength] = useState(50);
  const edit = useMemo(() => editKeys(members), [members]);
  const lines = useMemo(() => edit && diff(linesOf(members.get(edit[0])), linesOf(members.get(edit[1]))), [members]);
  // Edits come last, so that the file's name is in sight.
  const others = [...members]
    .filter(([key]) => !edit?.includes(key))
    .sort(([, one], [, other]) => Number(holdsEdits(one)) - Number(holdsEdits(other)));
  return (
    <dl class="members">
      {others.slice(0, length).map(([key, value]) => (
        <Member key={key} name={key} wide={holdsEdits(value)}>
          {typeof value === 'string' ? (
            <Text name={key} text={value} call={call} />
          ) : (
            <Value json={value} depth={depth + 1} call={call} />
          )}
        </Member>
      ))}
      {others.length > length && (
        <button type="button" class="rest" onClick={() => setLength(length * 4)}>
          {count(others.length - length)} more entries are not shown
        </button>
      )}
      {edit && lines && (
        <Member name={edit.join(' → ')} wide>
          <Diff lines={lines} />
        </Member>
      )}
    </dl>
  );
}

function valuesIn(json: Json): number {
  const inner = json instanceof Map ? [...json.values()] : json;
  return Array.isArray(inner) ? inner.reduce<number>((sum, value) => sum + valuesIn(value), 1) : 1;
}

// Anything else comes as text, whose cost to the page is bounded.
function fitsAsTree(json: Json): boolean {
  const { length } = stringify(json);
  return length <= textStep || (length <= 400_000 && valuesIn(json) <= 1000);
}

function Value({ json, depth, call }: Place & { json: Json }): JSX.Element {
  const members = useMemo(() => {
    if (Array.isArray(json)) return new Map(json.map((element, index) => [`[${index}]`, element]));
    return json instanceof Map ? json : new Map<string, Json>();
  }, [json]);
  if (members.size > 0 && (depth === 0 || (depth < deepest && fitsAsTree(json))))
    return <Members members={members} depth={depth} call={call} />;
  return (
    <span class="literal">
      <Long text={stringify(json)} />
    </span>
  );
}

// `input` stands in for the call's own, once that is revealed.
export function Arguments({ call, input = call.input }: { call: Call; input?: Json }): JSX.Element {
  const shown = useMemo(() => <Value json={input ?? null} depth={0} call={call} />, [input]);
  const none = input === undefined || (input instanceof Map && input.size === 0);
  const why = call.gateway.erased ? 'The arguments were erased' : 'No arguments';
  return <div class="arguments">{none ? <p class="quiet">{why}</p> : shown}</div>;
}

export function Source({ json }: { json: Json }): JSX.Element {
  return (
    <pre class="source">
      <Long text={useMemo(() => stringify(json, '  '), [json])} />
    </pre>
  );
}
