import { Command, CommanderError } from 'commander';
import { version } from '../../../../package.json';
import type { Environment } from '../../protocol/editor.ts';
import { messageOf } from '../../protocol/errors.ts';
import { createService, LOCAL, type Places, type Service } from '../../service/service.ts';
import { addBundleCommands } from './bundle-commands.ts';
import type { Cli } from './cli.ts';
import { addModelCommands } from './model-commands.ts';
import { addReviewCommands } from './review-commands.ts';
import { addRunCommands } from './run-commands.ts';
import { addServeCommands } from './serve-commands.ts';
import { addSessionCommands } from './session-commands.ts';
import { addTenantCommands } from './tenant-commands.ts';
import { canAsk, printError } from './terminal.ts';

/** Returns the exit code: 0 for done, 1 for failed, 2 for wrong usage. */
export async function runCli(args: string[], places: Places & { env: Environment }): Promise<number> {
  const program = new Command('plnt')
    .description('Parallel coding agents that work in a private copy of your folder.')
    .version(version)
    .option('--tenant <id>', 'whose data to use', LOCAL)
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();
  let service: Service | undefined;
  let code = 0;
  const reported = new Set<string>();
  /** A fault in the background, such as a full disk, may then fail the command too. */
  const report = (error: unknown): void => {
    if (!reported.has(messageOf(error))) printError(error);
    reported.add(messageOf(error));
  };
  const cli: Cli = {
    call: (name, input, options) =>
      cli.callAs(program.opts<{ tenant: string }>().tenant)(name, input, options),
    callAs: (tenant) => (name, input, options) => {
      service ??= createService({ ...places, canAsk: canAsk(), dynamicRoles: true, log: report });
      return service.dispatch(tenant, name, input, options);
    },
    places,
    cwd: places.cwd,
    fail: () => void (code = 1),
  };
  for (const add of [
    addRunCommands,
    addSessionCommands,
    addReviewCommands,
    addBundleCommands,
    addModelCommands,
    addTenantCommands,
    addServeCommands,
  ])
    add(program, cli);
  try {
    await program.parseAsync(args, { from: 'user' });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    report(error);
    return 1;
  } finally {
    await service?.close('killed');
  }
}
