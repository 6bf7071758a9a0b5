import type { Command } from 'commander';
import { formatTokens } from '../../protocol/format.ts';
import type { Cli } from './cli.ts';
import { oneLine, paint, plain, print, printJson, printTable } from './terminal.ts';

export function addModelCommands(program: Command, { call, fail }: Cli): void {
  const models = program.command('models').description('list or check models');

  models
    .command('list')
    .description('list what the provider offers')
    .option('--json', 'print it as JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const offer = await call('list_models', {});
      if (json) return printJson(offer);
      const rows = offer.models.map(({ id, name, context_tokens }) => [
        oneLine(id),
        context_tokens ? formatTokens(context_tokens) : 'unknown',
        name === id ? '' : oneLine(name),
      ]);
      printTable([['MODEL', 'CONTEXT', 'NAME'], ...rows]);
    });

  models
    .command('doctor')
    .description('check that the model can do the job')
    .option('--json', 'print it as JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const health = await call('model_health', {});
      if (!health.ok) fail();
      if (json) return printJson(health);
      print(plain(`${health.provider}: ${health.model}`));
      for (const { name, ok, detail, hint } of health.checks) {
        print(`${ok ? paint('green', 'ok  ') : paint('red', 'FAIL')}  ${plain(`${name}: ${detail}`)}`);
        if (hint) print(`      ${plain(hint)}`);
      }
    });
}
