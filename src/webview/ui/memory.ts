import { createContext } from 'preact';
import { useContext, useReducer } from 'preact/hooks';

const MAX_ENTRIES = 500;

/** The key of the unsent message, which is never forgotten to make room. */
export const DRAFT = 'draft';

export type Saved = [key: string, value: unknown][];

/** What the user did to the view: drafts, the tab, scroll positions, what is unfolded. */
export interface Memory {
  get: (key: string) => unknown;
  set: (key: string, value: unknown) => void;
}

/** `save` gets everything after each change, and what it got last is the next page's `saved`. */
export function createMemory(saved: Saved = [], save?: (entries: Saved) => void): Memory {
  const entries = new Map(saved);
  return {
    get: (key) => entries.get(key),
    set(key, value) {
      entries.delete(key);
      entries.set(key, value);
      if (entries.size > MAX_ENTRIES) entries.delete([...entries.keys()].find((old) => old !== DRAFT) ?? key);
      save?.([...entries]);
    },
  };
}

export const MemoryContext = createContext(createMemory());

/** State that outlives the page. Until it is first set, it follows `fallback`. */
export function useRemembered<T>(key: string, fallback: T): [T, (value: T) => void] {
  const memory = useContext(MemoryContext);
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const set = (value: T): void => {
    memory.set(key, value);
    redraw();
  };
  return [(memory.get(key) as T | undefined) ?? fallback, set];
}
