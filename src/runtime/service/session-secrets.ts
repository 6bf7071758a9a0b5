import type { TenantStore } from '../store/tenant-store.ts';
import { MIN_SECRET_LENGTH, type Redact, redactor } from '../tools/redact.ts';

export interface SessionSecrets {
  redact: Redact;
  /** A bundle's own tools are about to be given these. */
  onSecrets: (secrets: (readonly [name: string, value: string])[]) => void;
}

/** A tool may write its secret into a file, which any agent of the session can read, in this run or a later one. */
export function openSessionSecrets(store: TenantStore, session_id: string): SessionSecrets {
  const names = store.memory(session_id, 'secret-names');
  const earlier = (names.load()?.messages ?? []) as string[];
  const given = new Map(earlier.map((name) => [name, store.secrets.get(name) ?? '']));
  const hiding = (): Redact => redactor([...given].filter(([, value]) => value.length >= MIN_SECRET_LENGTH));
  let hide = hiding();
  return {
    redact: (text) => hide(text),
    onSecrets(secrets) {
      for (const [name, value] of secrets) {
        if (!given.has(name)) names.append(name);
        given.set(name, value);
      }
      hide = hiding();
    },
  };
}
