// Which part of a command or of SQL a finding is about. The gateway has judged the call; this only points.
import type { Call } from './calls';

export interface Piece {
  text: string;
  asks: boolean;
}

const longestMarked = 8000;

// Alternately a part and what separates it from the next, with quoted text kept whole.
function split(code: string, separator: RegExp): string[] {
  const pieces: string[] = [];
  let start = 0;
  for (const found of code.matchAll(new RegExp(`'[^']*'|"(?:[^"\\\\]|\\\\.)*"|\\\\.|(${separator.source})`, 'gs'))) {
    if (found[1] === undefined) continue;
    pieces.push(code.slice(start, found.index), found[1]);
    start = found.index + found[1].length;
  }
  return [...pieces, code.slice(start)];
}

const wordsOf = (text: string): string[] => text.split(/[\s'"`()]+/).filter(Boolean);

function askingCommands(parts: string[], sentence: string): boolean[] {
  const phrases = [...sentence.matchAll(/`([^`]+)`/g)].map(([, phrase = '']) => wordsOf(phrase));
  const said = new Set(wordsOf(sentence).map((word) => word.replace(/[.,;:]$/, '')));
  const scores = parts.map((part) => {
    const words = wordsOf(part);
    const has = (wanted = ''): boolean => words.some((word) => word === wanted || word.endsWith(`/${wanted}`));
    const named = words.filter((word) => said.has(word) && (phrases.length > 0 || /[/.@]/.test(word)));
    return (phrases.some(([program]) => has(program)) ? 100 : 0) + new Set(named).size;
  });
  const best = Math.max(...scores, 1);
  return scores.map((score) => score === best);
}

const plainRead = /^\s*(?:select|show|explain|describe|values|with|begin|commit|start)\b|^\s*$/i;
const change = /\b(?:insert|update|delete|merge|drop|alter|create|truncate|grant|into)\b/i;

function askingStatements(statements: string[], sentence: string): boolean[] {
  const called = /SQL function (\S+?),/.exec(sentence)?.[1]?.toLowerCase();
  return statements.map((statement) => {
    const bare = statement.replace(/'[^']*'|--.*|\/\*[^]*?\*\//g, ' ');
    return !plainRead.test(bare) || change.test(bare) || (called !== undefined && bare.toLowerCase().includes(called));
  });
}

export function piecesOf(code: string, language: 'shell' | 'sql', call?: Call): Piece[] {
  const reason = call?.decision === 'allow' ? undefined : call?.reason;
  if (!reason || code.length > longestMarked) return [{ text: code, asks: false }];
  const pieces = split(code, language === 'sql' ? /;\s*/ : /\s?(?:&&|\|\|?|;|\n)\s*/);
  const parts = pieces.filter((_, index) => index % 2 === 0);
  const asking = (language === 'sql' ? askingStatements : askingCommands)(parts, reason.message ?? '');
  return pieces.map((text, index) => ({ text, asks: asking[index / 2] === true }));
}

const sqlStart =
  /^\s*(?:select|insert|update|delete|with|create|alter|drop|truncate|grant|revoke|merge|begin|call|explain)\s/i;

export function languageOf(key: string, text: string): 'shell' | 'sql' | undefined {
  if (/^sql/i.test(key) || (/^(?:query|statement|command)$/i.test(key) && sqlStart.test(text))) return 'sql';
  return /^(?:command|cmd|script|code)$/i.test(key) ? 'shell' : undefined;
}
