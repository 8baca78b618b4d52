import { useCallback, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Page, messageOf } from './api';

export interface Loaded<T> {
  value?: T;
  error?: string;
  reload: () => void;
}

// Loads whenever `key` changes, and then every `seconds`. What was loaded for another key is never given out.
export function useLoad<T>(key: string, load: () => Promise<T>, seconds?: number): Loaded<T> {
  const [state, setState] = useState<{ key?: string; value?: T; error?: string }>({});
  const [round, setRound] = useState(0);
  const pause = useRef(seconds);
  pause.current = seconds;
  useEffect(() => {
    let current = true;
    let timer: number | undefined;
    const run = async (): Promise<void> => {
      try {
        const value = await load();
        if (current) setState({ key, value });
      } catch (error) {
        if (current) setState((old) => ({ ...(old.key === key && old), key, error: messageOf(error) }));
      }
      if (current && pause.current) timer = setTimeout(run, pause.current * 1000);
    };
    void run();
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [key, round]);
  const reload = useCallback(() => setRound((old) => old + 1), []);
  return { ...(state.key === key && state), reload };
}

export interface Action {
  busy: boolean;
  error?: string;
  run: (work: () => Promise<unknown>) => void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const running = useRef(false);
  const run = (work: () => Promise<unknown>): void => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    void work()
      .then(() => undefined, messageOf)
      .then((error) => {
        running.current = false;
        setState({ busy: false, error });
      });
  };
  return { ...state, run };
}

export interface Pages<T> {
  items?: T[];
  error?: string;
  busy: boolean;
  progress?: Page<T>['progress'];
  more?: () => void;
  stop: () => void;
}

const rowsAtOnce = 50;

// A long search gives short pages, which are followed until there is enough to read or it is stopped.
export function usePages<T>(key: string, load: (page: string) => Promise<Page<T>>): Pages<T> {
  const [state, setState] = useState<{ last?: Page<T>; items?: T[]; error?: string; busy: boolean }>({ busy: true });
  const run = useRef<object>();
  const follow = async (known: T[], first: string): Promise<void> => {
    const own = (run.current = {});
    setState((old) => ({ ...(first && old), error: undefined, busy: true }));
    let items = known;
    for (let page: string | undefined = first; page !== undefined;) {
      const last: Page<T> | string = await load(page).catch(messageOf);
      if (run.current !== own) return;
      if (typeof last === 'string') return setState((old) => ({ ...old, error: last, busy: false }));
      if (last.data.length > 0) items = items.concat(last.data);
      page = last.next_page && items.length - known.length < rowsAtOnce ? last.next_page : undefined;
      setState({ last, items, busy: page !== undefined });
    }
  };
  const stop = (): void => {
    run.current = undefined;
    setState((old) => ({ ...old, busy: false }));
  };
  useEffect(() => {
    void follow([], '');
    return () => (run.current = undefined);
  }, [key]);
  const { last, items, error, busy } = state;
  const next = last?.next_page;
  return {
    items,
    error,
    busy,
    stop,
    progress: last?.progress,
    more: next ? () => void follow(items ?? [], next) : undefined,
  };
}

// False for a moment after `subject` has changed, so that a click or key meant for the last one does nothing.
export function useSettled(subject: string): boolean {
  const [settled, setSettled] = useState<{ subject: string }>();
  useLayoutEffect(() => {
    setSettled(undefined);
    const timer = setTimeout(() => setSettled({ subject }), 600);
    return () => clearTimeout(timer);
  }, [subject]);
  return settled?.subject === subject;
}

// Shortcuts, outside text fields and dialogs. A key that is held down counts once.
export function useKeys(actions: Record<string, (() => void) | undefined>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent): void => {
      const typing = event.target instanceof Element && event.target.matches('textarea, input:not([type=checkbox])');
      if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      const action = latest.current[event.key];
      if (!action || document.querySelector('dialog[open]')) return;
      event.preventDefault();
      action();
    };
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, []);
}
