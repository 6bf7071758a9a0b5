import path from 'node:path';
import * as vscode from 'vscode';
import { SLUG, SLUG_RULE } from '../../runtime/protocol/names.ts';
import { notify } from '../notices.ts';
import type { AgentParts } from './asking.ts';
import { openPath } from './open-path.ts';

const title = 'New agent';

const KINDS = [
  { label: 'Instructions only', detail: 'It works with the built-in tools.', tools: undefined },
  { label: 'With Python tools', detail: 'Adds a tool to start from. It needs Python 3.9.', tools: 'python' },
  {
    label: 'With TypeScript tools',
    detail: 'Adds a tool to start from. There is no build step.',
    tools: 'typescript',
  },
] as const;

/** Writes a bundle that runs, and opens its files. */
export async function newAgent({ call, overview, useAgent }: AgentParts): Promise<void> {
  const { installs, broken_installs, project_bundles, home } = await overview.load();
  const taken = [...installs, ...broken_installs, ...project_bundles].map(({ name }) => name);
  const slug = await vscode.window.showInputBox({
    title,
    prompt: 'Its name',
    placeHolder: 'release-checker',
    ignoreFocusOut: true,
    validateInput: (name) =>
      taken.includes(name)
        ? `There is already an agent "${name}".`
        : SLUG.test(name)
          ? null
          : `Please ${SLUG_RULE}.`,
  });
  const kind =
    slug && (await vscode.window.showQuickPick(KINDS, { title, placeHolder: 'What it works with' }));
  if (!slug || !kind) return;

  const folder = overview.workspace();
  const own = {
    label: 'For me',
    detail: 'Installed, for every workspace.',
    parent: path.join(home, 'bundles'),
  };
  const shared = folder && {
    label: 'For this project',
    detail: 'In .plnt/bundles, where everyone who has the project gets it.',
    parent: path.join(folder, '.plnt', 'bundles'),
  };
  const place = shared
    ? await vscode.window.showQuickPick([shared, own], { title, placeHolder: 'Who it is for' })
    : own;
  if (!place) return;

  const { dir, files } = await call('init_bundle', { slug, parent: place.parent, tools: kind.tools });
  if (place === own) await call('install_path', { path: dir });
  for (const file of [...files.filter((name) => !/\.(md|json|d\.ts)$/.test(name)), 'prompt.md'])
    await openPath(path.join(dir, file));
  notify(
    'info',
    `${slug} is ready. Write its instructions in prompt.md, and its description in skill.toml.`,
    {
      'Try It': () => useAgent(slug),
    },
  );
}
