import type { RuntimeApi } from '../../protocol/operations.ts';
import type { Client } from '../../protocol/rpc.ts';

/** What every command is given. */
export interface Cli {
  call: Client<RuntimeApi>;
  cwd: string;
  /** Makes the process exit with 1, once the command has said why. */
  fail: () => void;
}

/** Collects an option that may be repeated. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
