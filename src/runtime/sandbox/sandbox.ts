import type { Environment } from '../protocol/editor.ts';
import type { Child, Command } from './command.ts';
import type { Runner } from './runner.ts';

export interface Sandbox {
  /** Why no sandbox works on this machine and how to get one, or null when one does. Checked once. */
  problem: () => Promise<string | null>;
  /** Starts a command. While there is a `problem` it is not confined, so the caller must have approval. */
  spawn: (command: Command) => Promise<Child>;
}

/** Costs nothing until it is first used. Make one for the whole process. */
export function createSandbox(settings: { env: Environment; plntHome: string }): Sandbox {
  let runner: Promise<Runner> | undefined;
  const ready = (): Promise<Runner> =>
    (runner ??= import('./runner.ts').then(({ chooseRunner }) => chooseRunner(settings)));
  return {
    problem: async () => (await ready()).problem,
    spawn: async (command) => (await ready()).spawn(command),
  };
}
