import path from 'node:path';
import { type Command, Option } from 'commander';
import type { InstallSummary } from '../../protocol/bundles.ts';
import { JSON_FLAG, type Listing, overviewOf, WORKSPACE } from './agent-listing.ts';
import { addApproveCommand } from './approve-command.ts';
import type { Cli } from './cli.ts';
import { type ConfigOptions, configOf, withConfigOptions } from './config-options.ts';
import { describeAgents } from './describe-agents.ts';
import { addServerCommands } from './mcp-commands.ts';
import { addSecretCommands } from './secret-commands.ts';
import { inform, plain, print, printJson } from './terminal.ts';

export function addBundleCommands(program: Command, cli: Cli): void {
  addInstallCommands(program, cli);
  addApproveCommand(program, cli);
  addSecretCommands(program.command('secrets').description("store the secrets of agents' tools"), cli);
  addServerCommands(program.command('mcp').description('list MCP servers, and give them to agents'), cli);
}

function addInstallCommands(program: Command, cli: Cli): void {
  const { call, cwd } = cli;

  async function report(verb: string, { name, version }: InstallSummary): Promise<void> {
    print(`${verb} ${name} ${version}.`);
    const current = (await overviewOf(cli, {})).installs.find((install) => install.name === name);
    if (current && current.version !== version)
      inform(`${current.version} is installed too, and the highest version runs.`);
    if (current?.enabled === false) inform(`It is disabled. Enable it with: plnt enable ${name}`);
    if (current?.unavailable) inform(plain(current.unavailable));
  }

  program
    .command('init')
    .description('write a new bundle')
    .argument('<slug>', 'its name: lower-case letters, digits and -')
    .addOption(
      new Option('--tools <language>', 'give it a tool of its own').choices(['python', 'typescript']),
    )
    .option('--project', 'put it in .plnt/bundles, where everyone on this project gets it')
    .action(
      async (slug: string, { tools, project }: { tools?: 'python' | 'typescript'; project?: boolean }) => {
        const parent = project ? path.join(cwd, '.plnt', 'bundles') : cwd;
        const { dir, files } = await call('init_bundle', { slug, parent, tools });
        for (const file of files) print(plain(path.relative(cwd, path.join(dir, file))));
        inform(`Run it with: plnt run ${project ? slug : `./${slug}`} "your request"`);
      },
    );

  program
    .command('bundles')
    .description("list the installs, the catalog, and the project's agents and skills")
    .option(...WORKSPACE)
    .option(...JSON_FLAG)
    .action(async (options: Listing) =>
      (options.json ? printJson : describeAgents)(await overviewOf(cli, options)),
    );

  withConfigOptions(program.command('install'))
    .description('install a bundle, or set its config')
    .argument('<bundle>', 'a slug of the catalog, a folder or a Markdown agent file')
    .action(async (bundle: string, options: ConfigOptions) => {
      const config = configOf(options);
      const isSlug = /^[a-z0-9][a-z0-9-]*$/.test(bundle);
      const known = isSlug ? await overviewOf(cli, {}) : undefined;
      const named = <T extends { name: string }>(items: T[] = []): T | undefined =>
        items.find(({ name }) => name === bundle);
      const installed = named(known?.installs);
      const found = installed ? undefined : (named(known?.agent_files) ?? named(known?.project_bundles));
      const altered = named(known?.broken_installs)?.source;
      if (altered) return report('Installed', await call('install_path', { path: altered, config }));
      if (!installed?.source && named(known?.catalog))
        return report('Installed', await call('install', { bundle, config }));
      if (isSlug && !found) return report('Installed', await call('prepare_bundle', { bundle, config }));
      const install = await call('install_path', { path: found?.path ?? bundle, config });
      await report('Installed', install);
      for (const note of install.notes) inform(plain(note));
    });

  withConfigOptions(program.command('upgrade'))
    .description("install what an agent's source or the catalog holds now")
    .argument('<slug>')
    .action(async (slug: string, options: ConfigOptions) =>
      report('Upgraded to', await call('upgrade', { slug, config: configOf(options) })),
    );

  program
    .command('uninstall')
    .description('remove an agent, and keep its data')
    .argument('<slug>')
    .action(async (slug: string) => {
      await call('uninstall', { slug });
      print(`Uninstalled ${slug}.`);
    });

  for (const enabled of [true, false]) {
    program
      .command(enabled ? 'enable' : 'disable')
      .description(enabled ? 'let an agent run again' : 'keep an agent, but let it not run')
      .argument('<slug>')
      .action(async (slug: string) => {
        await call('update_install', { slug, enabled });
        print(`${enabled ? 'Enabled' : 'Disabled'} ${slug}.`);
      });
  }
}
