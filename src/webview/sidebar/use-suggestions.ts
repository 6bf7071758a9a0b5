import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Suggestion } from '../../runtime/protocol/drafts.ts';
import type { ScreenProps } from './screen.ts';

const LEAVING_KEYS = ['ArrowLeft', 'ArrowRight', 'Home', 'End'];

/** An `@word` or a leading `/word` that ends at the cursor. `start` is where the word starts. */
interface Token {
  trigger: '@' | '/';
  query: string;
  start: number;
}

interface Answer {
  token: Token;
  rows: Suggestion[];
  /** More rows may follow. */
  partial?: boolean;
  error?: unknown;
}

export interface Suggestions {
  /** Undefined while the list is closed. */
  answer: Answer | undefined;
  index: number;
  accept: (row: Suggestion) => void;
  /** Call after the text was typed in. */
  typed: () => void;
  close: () => void;
  /** Prevents the default of a key that it takes. `submit` is for an Enter that finds nothing to complete. */
  onKey: (event: KeyboardEvent, submit: () => void) => void;
}

function tokenOf({ value, selectionStart }: HTMLTextAreaElement): Token | undefined {
  const before = value.slice(0, selectionStart);
  const [, trigger, query] =
    /^\s*(\/)([a-z0-9-]*)$/.exec(before) ?? /(?:^|[\s(])(@)([^\s@]*)$/.exec(before) ?? [];
  if (query === undefined) return undefined;
  return { trigger: trigger as Token['trigger'], query, start: before.length - query.length };
}

export function useSuggestions(
  { client, act }: ScreenProps,
  box: RefObject<HTMLTextAreaElement | null>,
): Suggestions {
  const [token, setToken] = useState<Token>();
  const [last, setAnswer] = useState<Answer>();
  const [index, setIndex] = useState(0);
  const dismissedAt = useRef<number>(undefined);
  /** What a key that was pressed ahead of the answer does, should the answer be empty. */
  const ahead = useRef<() => void>(undefined);
  const answer =
    token && last?.token.start === token.start && last.token.trigger === token.trigger ? last : undefined;

  function close(): void {
    ahead.current = undefined;
    setToken(undefined);
    setAnswer(undefined);
  }

  function accept({ insert, chip }: Suggestion): void {
    const field = box.current;
    if (!field || !token) return;
    field.focus();
    const end = token.start + token.query.length;
    field.setSelectionRange(token.start, field.value[end] === ' ' ? end + 1 : end);
    // The one way to edit a text area that its undo knows of.
    document.execCommand('insertText', false, `${insert} `);
    close();
    if (chip) act('add_chip', { chip });
  }

  useLayoutEffect(() => {
    if (!token) return undefined;
    const controller = new AbortController();
    const { signal } = controller;
    let first = true;
    const show = (next: Omit<Answer, 'token'>): void => {
      if (signal.aborted) return;
      setAnswer({ ...next, token });
      if (first) setIndex(0);
      first = false;
      const [pressed, [best]] = [ahead.current, next.rows];
      if (pressed && best) accept(best);
      else if (pressed && !next.partial) pressed();
    };
    const onItem = (rows: Suggestion[]): void => show({ rows, partial: true });
    client('suggest', { trigger: token.trigger, query: token.query }, { signal, onItem }).then(
      (rows) => show({ rows }),
      (error: unknown) => show({ rows: [], error }),
    );
    return () => controller.abort();
  }, [token]);

  function typed(): void {
    const next = box.current ? tokenOf(box.current) : undefined;
    ahead.current = undefined;
    if (next?.start !== dismissedAt.current) dismissedAt.current = undefined;
    if (next && dismissedAt.current === undefined) setToken(next);
    else close();
  }

  function onKey(event: KeyboardEvent, submit: () => void): void {
    const { key } = event;
    if (!token) return;
    if (LEAVING_KEYS.includes(key)) return close();
    if (event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
    const rows = answer?.rows ?? [];
    if (key === 'Escape') {
      dismissedAt.current = token.start;
      close();
    } else if ((key === 'ArrowDown' || key === 'ArrowUp') && rows.length > 0) {
      setIndex((index + (key === 'ArrowDown' ? 1 : rows.length - 1)) % rows.length);
    } else if (key === 'Enter' || key === 'Tab') {
      const current = answer?.token === token;
      if (current && rows[index]) accept(rows[index]);
      else if (current && !answer.partial) return close();
      else {
        ahead.current = () => {
          close();
          if (key === 'Enter') submit();
        };
      }
    } else return;
    event.preventDefault();
  }

  return { answer, index, accept, typed, close, onKey };
}
