import type { Sandbox } from '../sandbox/sandbox.ts';
import type { PrivateCopy, Writer } from '../workspace/private-copy.ts';
import type { Seen } from './seen.ts';
import type { CallContext } from './tool.ts';

/** What one agent's built-in tools share. */
export interface Binding {
  copy: PrivateCopy;
  agent: string;
  sandbox: Sandbox;
  /** Finds the ripgrep program. */
  ripgrep: () => string;
  seen: Seen;
}

export function writerOf({ agent }: Binding, { signal, waiting }: CallContext): Writer {
  return { agent, signal, waiting };
}
