import fs from 'node:fs';
import path from 'node:path';
import { PlntError } from '../../protocol/errors.ts';
import { ifThere, lstat, readPlain } from './disk.ts';
import { type GitIndex, parseIndex } from './git-index.ts';

// What plnt needs to know of a repository, read from its files. Git is never run, so it need not be installed,
// and no program that a repository's config names gets the chance to start.

export interface Repository {
  /** The root of its working tree. */
  root: string;
  /** Holds HEAD and the index. */
  gitDir: string;
  /** Holds objects, refs and config. It differs from `gitDir` in a linked worktree. */
  commonDir: string;
  /** Keys are `section.name` in lower case. Subsections and includes are not read. */
  config: Map<string, string>;
  /** Parsed on first use. */
  index: () => GitIndex;
}

const MAX_TEXT_MB = 8;

/** An ignore file or one of git's own small files. Empty if there is none. */
export function readText(file: string): string {
  const stat = lstat(file);
  if (!stat?.isFile()) return '';
  if (stat.size <= MAX_TEXT_MB * 2 ** 20) return ifThere(() => fs.readFileSync(file, 'utf8')) ?? '';
  throw new PlntError('limit', `${file} is larger than ${MAX_TEXT_MB} MB.`, 'Shorten it, or move it away.');
}

export function parseGitConfig(text: string): Map<string, string> {
  const config = new Map<string, string>();
  let section = '';
  for (const line of text.split('\n')) {
    section = /^\s*\[([^\]]*)\]/.exec(line)?.[1]?.toLowerCase() ?? section;
    const [, name, value = 'true'] = /^\s*([a-z][a-z\d-]*)\s*(?:=((?:"[^"]*"|[^"#;])*))?/i.exec(line) ?? [];
    if (name) config.set(`${section}.${name.toLowerCase()}`, value.trim().replace(/\\(.)|"/g, '$1'));
  }
  return config;
}

/** The repository whose working tree starts exactly at `root`. */
export function openRepository(root: string): Repository | undefined {
  let gitDir = path.join(root, '.git');
  const stat = lstat(gitDir);
  if (!stat) return undefined;
  if (stat.isFile()) gitDir = path.resolve(root, /^gitdir: *(.*\S)/.exec(readText(gitDir))?.[1] ?? '.git');
  if (!lstat(path.join(gitDir, 'HEAD'))) return undefined;
  const commonDir = path.resolve(gitDir, readText(path.join(gitDir, 'commondir')).trim());
  const config = parseGitConfig(readText(path.join(commonDir, 'config')));
  const hashBytes = config.get('extensions.objectformat') === 'sha256' ? 32 : 20;
  let index: GitIndex | undefined;
  const read = (name: string): Buffer | undefined => readPlain(path.join(gitDir, name));
  return { root, gitDir, commonDir, config, index: () => (index ??= parseIndex(read, hashBytes)) };
}

/** The nearest repository at or above a folder. */
export function findRepository(folder: string): Repository | undefined {
  for (let at = folder; ; at = path.dirname(at)) {
    const repository = openRepository(at);
    if (repository || path.dirname(at) === at) return repository;
  }
}

/** The user's own ignore rules, which hold in every repository. */
export function readUserExcludes(env: NodeJS.ProcessEnv): string {
  const home = env.HOME ?? env.USERPROFILE;
  if (!home) return '';
  // Dotfiles are often links, and these are the user's own.
  const follow = (file: string): string => readText(ifThere(() => fs.realpathSync.native(file)) ?? file);
  const xdg = path.join(env.XDG_CONFIG_HOME || path.join(home, '.config'), 'git');
  const config = parseGitConfig(
    `${follow(path.join(xdg, 'config'))}\n${follow(path.join(home, '.gitconfig'))}`,
  );
  return follow(config.get('core.excludesfile')?.replace(/^~(?=\/)/, () => home) ?? path.join(xdg, 'ignore'));
}
