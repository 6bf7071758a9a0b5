import { type Command, InvalidArgumentError } from 'commander';
import { DEV } from '../../service/service.ts';
import type { Server, ServerOptions } from '../http/server.ts';
import type { Cli } from './cli.ts';
import { inform, plain, print } from './terminal.ts';

const DEFAULT_PORT = 8787;

type Listening = Pick<ServerOptions, 'host' | 'port' | 'dev' | 'playground'>;

function readPort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65535)
    throw new InvalidArgumentError('Give a number from 0 to 65535.');
  return Number(text);
}

export function addServeCommands(program: Command, { places }: Cli): void {
  /** Serves until a signal comes. */
  async function serve(
    listening: Listening,
    prepare: (server: Server) => Promise<void> | void,
  ): Promise<void> {
    const { startServer } = await import('../http/server.ts');
    const stopped = new Promise((resolve) =>
      ['SIGINT', 'SIGTERM'].forEach((signal) => process.once(signal, resolve)),
    );
    const server = await startServer({
      ...places,
      ...listening,
      version: program.version() ?? '',
      log: (error) => console.error(error),
    });
    try {
      await prepare(server);
      print(`plnt is listening on ${server.url}`);
      inform(`Console: ${server.url}/console`);
      if (listening.playground) inform(`Playground: ${server.url}/playground`);
      const problem = await server.service.sandboxProblem();
      if (problem)
        inform(
          `There is no sandbox, so agents run commands only with PLNT_ALLOW_UNSANDBOXED=1. ${plain(problem)}`,
        );
      await stopped;
    } finally {
      await server.close();
    }
  }

  program
    .command('serve')
    .description('serve the HTTP API and the console to tenants')
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <number>', 'the port; 0 takes a free one', readPort, DEFAULT_PORT)
    .option('--playground', 'also let anyone try read-only agents on the demo projects')
    .action((listening: Listening) =>
      serve(listening, () => {
        if (!places.env.PLNT_ADMIN_TOKEN?.trim())
          inform('PLNT_ADMIN_TOKEN is not set, so the admin routes are off.');
      }),
    );

  program
    .command('dev')
    .description('serve the tenant "dev" on loopback, with no sign-in')
    .argument('[bundle]', 'a slug or folder to install first')
    .option('--port <number>', 'the port; 0 takes a free one', readPort, DEFAULT_PORT)
    .action((bundle: string | undefined, { port }: Listening) =>
      serve({ host: '127.0.0.1', port, dev: true }, async ({ service }) => {
        if (bundle) inform(`Installed ${(await service.dispatch(DEV, 'prepare_bundle', { bundle })).name}.`);
      }),
    );
}
