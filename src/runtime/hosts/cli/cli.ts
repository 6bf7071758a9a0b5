import type { Environment } from '../../protocol/editor.ts';
import type { RuntimeApi } from '../../protocol/operations.ts';
import type { Client } from '../../protocol/rpc.ts';
import type { Places } from '../../service/service.ts';

/** What every command is given. */
export interface Cli {
  call: Client<RuntimeApi>;
  /** For another tenant than the one that `--tenant` names. */
  callAs: (tenant: string) => Client<RuntimeApi>;
  places: Places & { env: Environment };
  cwd: string;
  /** Makes the process exit with 1, once the command has said why. */
  fail: () => void;
}

/** Collects an option that may be repeated. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
