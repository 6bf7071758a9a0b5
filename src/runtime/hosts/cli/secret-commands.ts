import type { Command } from 'commander';
import { PlntError } from '../../protocol/errors.ts';
import { JSON_FLAG, type Listing } from './agent-listing.ts';
import type { Cli } from './cli.ts';
import { readSecret } from './read-secret.ts';
import { plain, print, printJson } from './terminal.ts';

export function addSecretCommands(secrets: Command, { call }: Cli): void {
  secrets
    .command('set')
    .description('store a secret')
    .argument('<name>')
    .argument(
      '[value]',
      "left out, it is asked for or read from standard input, and stays out of the shell's history",
    )
    .action(async (given: string, inline: string | undefined) => {
      const [, name = given, joined] = (inline === undefined && /^([^=]+)=([^]*)$/.exec(given)) || [];
      const value =
        joined ?? (inline === undefined || inline === '-' ? await readSecret(`${plain(name)}: `) : inline);
      if (!value) throw new PlntError('invalid', 'The value is empty, so nothing was stored.');
      await call('set_secret', { name, value });
      print(`Stored ${name}.`);
    });

  secrets
    .command('list')
    .description('list their names')
    .option(...JSON_FLAG)
    .action(async ({ json }: Listing) => {
      const listed = await call('list_secrets', {});
      if (json) return printJson(listed);
      for (const name of listed.secrets) print(plain(name));
    });

  secrets
    .command('delete')
    .description('delete a secret')
    .argument('<name>')
    .action(async (name: string) => {
      await call('delete_secret', { name });
      print(`Deleted ${name}.`);
    });
}
