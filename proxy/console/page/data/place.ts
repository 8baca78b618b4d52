import { useLayoutEffect, useState } from 'preact/hooks';

// #/VIEW/ID?QUERY
export interface Place {
  view: string;
  id: string;
  query: URLSearchParams;
}

function currentPlace(): Place {
  const [, view = '', id = '', query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)/.exec(location.hash) ?? [];
  // Unlike decodeURIComponent, this never throws.
  const decoded = new URLSearchParams(`id=${id}`).get('id') ?? '';
  return { view: view || 'asks', id: decoded, query: new URLSearchParams(query) };
}

export function usePlace(): Place {
  const [place, setPlace] = useState(currentPlace);
  useLayoutEffect(() => {
    const listener = (): void => setPlace(currentPlace());
    addEventListener('hashchange', listener);
    return () => removeEventListener('hashchange', listener);
  }, []);
  return place;
}

export const linkTo = (view: string, id = ''): string => `#/${view}${id && '/'}${encodeURIComponent(id)}`;
export const linkToLog = (filters: Record<string, string> | string[][]): string =>
  `#/log?${new URLSearchParams(filters)}`;
export const linkToStep = (session: string, step: string, at: string): string =>
  `${linkTo('sessions', session)}?${new URLSearchParams({ step, at })}`;

// Takes effect at once, so that a key pressed next already finds the new place.
export function moveTo(link: string): void {
  history.replaceState(null, '', link);
  dispatchEvent(new HashChangeEvent('hashchange'));
}
