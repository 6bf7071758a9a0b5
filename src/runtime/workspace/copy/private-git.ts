import fs from 'node:fs';
import path from 'node:path';
import { childOf } from '../paths.ts';
import { entriesOf, ifThere, lstat, readPlain, removeTree } from './disk.ts';
import { commonExcludes, type Scope } from './filter.ts';
import type { Mirror } from './mirror.ts';
import { readText, type Repository } from './repository.ts';

/** The only settings that carry over. None can name a program, a path or a credential. */
const SETTINGS = [
  'core.filemode',
  'core.ignorecase',
  'core.symlinks',
  'core.autocrlf',
  'core.eol',
  'core.precomposeunicode',
  'extensions.objectformat',
  'extensions.refstorage',
];

function configFor({ config }: Repository): string {
  const carried = SETTINGS.filter((key) => /^\w+$/.test(config.get(key) ?? ''));
  const settings = [
    ['core.repositoryformatversion', carried.some((key) => key.startsWith('extensions.')) ? '1' : '0'],
    ...carried.map((key) => [key, config.get(key)!]),
    // The index describes the user's files. Their copies share only size and time with them.
    ['core.checkstat', 'minimal'],
    ['core.trustctime', 'false'],
    ['core.fsmonitor', 'false'],
    ['gc.auto', '0'],
    ['maintenance.auto', 'false'],
    ['commit.gpgsign', 'false'],
    ['user.name', 'plnt'],
    ['user.email', 'plnt@localhost'],
  ] as [string, string][];
  return settings.map(([key, value]) => `[${key.replace('.', ']\n\t')} = ${value}\n`).join('');
}

/** A repository's object folder and those that it borrows in turn, as real paths. */
function objectFolders(folder: string, found: string[] = []): string[] {
  const real = ifThere(() => fs.realpathSync.native(folder));
  // The sandbox will show these, so a repository must not be able to name just any folder.
  if (!real || found.includes(real) || path.basename(real) !== 'objects') return found;
  if (!lstat(path.join(real, 'pack')) && !lstat(path.join(real, 'info'))) return found;
  found.push(real);
  for (const line of readText(path.join(real, 'info', 'alternates')).split(/\r?\n/)) {
    if (line && !line.startsWith('#')) objectFolders(path.resolve(real, line), found);
  }
  return found;
}

/**
 * Makes a `.git` for a repository of the workspace, with the user's branch, refs and staged changes, no hooks and
 * no remotes. Gives the object folders that it borrows.
 */
export function writePrivateGit({ dir, options, leftOut, extras }: Mirror, scope: Scope): string[] {
  const { repository, lead } = scope.git!;
  const { gitDir, commonDir } = repository;
  const borrowed = objectFolders(path.join(commonDir, 'objects'));
  if (borrowed.length === 0) return [];
  const git = path.join(lead ? options.top : path.join(dir, scope.path), '.git');
  const write = (name: string, bytes: string | Buffer | undefined): void => {
    if (bytes === undefined) return;
    fs.mkdirSync(path.dirname(path.join(git, name)), { recursive: true });
    fs.writeFileSync(path.join(git, name), bytes);
  };
  const carry = (name: string): void => {
    const from = path.join(commonDir, name);
    if (lstat(from)?.isDirectory()) for (const entry of entriesOf(from)) carry(`${name}/${entry.name}`);
    else if (!name.endsWith('.lock')) write(name, readPlain(from));
  };

  removeTree(git);
  if (!lead) extras.push(childOf(scope.path, '.git'));
  fs.mkdirSync(path.join(git, 'refs', 'heads'), { recursive: true });
  write('config', configFor(repository));
  write('HEAD', readPlain(path.join(gitDir, 'HEAD')));
  write('objects/info/alternates', `${borrowed.join('\n')}\n`);
  write('info/exclude', commonExcludes(options.env) + readText(path.join(commonDir, 'info', 'exclude')));
  if (repository.config.get('extensions.refstorage') === 'reftable') carry('reftable');
  else for (const name of ['packed-refs', 'refs/heads', 'refs/tags', 'refs/remotes']) carry(name);
  carry('shallow');

  // Git trusts a file's size and time only if the index is from a later second, so it keeps the original's.
  const written = Math.floor((lstat(path.join(gitDir, 'index'))?.mtimeMs ?? 0) / 1000);
  const absent = (name: string): boolean =>
    !name.startsWith(lead) || leftOut.has(childOf(scope.path, name.slice(lead.length)));
  for (const [name, bytes] of repository.index().rewrite(absent)) {
    write(name, bytes);
    fs.utimesSync(path.join(git, name), written, written);
  }
  return borrowed;
}
