import { useRef } from 'preact/hooks';
import { DRAFT, useRemembered } from '../ui/memory.ts';

const NEW = 'new';

export interface DraftText {
  text: string;
  set: (text: string) => void;
  /** Adds a paragraph, so that nothing typed is lost. */
  append: (text: string) => void;
  /** Keeps the box on its text while `send` runs, and then gives that text to the session that got the message. */
  sending: (send: () => Promise<{ session_id: string }>) => Promise<void>;
}

/** What is typed for a session. Each session has its own, and so has the empty chat. */
export function useDraftText(session_id: string | null): DraftText {
  const [texts, save] = useRemembered<Record<string, string>>(DRAFT, {});
  const now = useRef({ texts, key: NEW, held: false }).current;
  now.texts = texts;
  if (!now.held) now.key = session_id ?? NEW;

  function set(text: string): void {
    now.texts = { ...now.texts, [now.key]: text };
    if (!text) delete now.texts[now.key];
    save(now.texts);
  }
  return {
    text: texts[now.key] ?? '',
    set,
    append: (text) => set([now.texts[now.key]?.trimEnd(), text].filter(Boolean).join('\n')),
    async sending(send) {
      now.held = true;
      try {
        const sent = await send();
        const text = now.texts[now.key] ?? '';
        set('');
        now.key = sent.session_id;
        set(text);
      } finally {
        now.held = false;
      }
    },
  };
}
