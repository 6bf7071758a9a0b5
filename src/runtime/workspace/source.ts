import fs from 'node:fs';
import path from 'node:path';
import { errnoOf, messageOf, PlntError } from '../protocol/errors.ts';
import { clip } from '../protocol/format.ts';
import { relativeTo } from './paths.ts';

export interface SourceOptions {
  /** What a relative path starts from. */
  cwd: string;
  /** What `~` stands for. */
  userHome: string;
  plntHome: string;
  demosDir: string;
  /** Where a demo or a clone is put. It must not exist yet, and is not made for a folder. */
  into: string;
  env: NodeJS.ProcessEnv;
  allowGit: boolean;
  signal?: AbortSignal;
  cloneTimeoutMs?: number;
}

export interface Source {
  /** The name to show and store: a real path, `demo:<name>`, or a URL without its credentials. */
  workspace: string;
  /** The real path of the folder that changes are accepted into. */
  folder: string;
  kind: Kind;
}

type Kind = 'folder' | 'demo' | 'git';

const CLONE_TIMEOUT_MS = 120_000;

export function workspaceKind(spec: string): Kind {
  if (spec.startsWith('demo:')) return 'demo';
  return /^([a-z][a-z\d+.-]+:\/\/|\w[\w.-]*@\w[\w.-]*:)/i.test(spec) ? 'git' : 'folder';
}

/** Turns what the user named into a folder on this machine. On failure nothing is left at `into`. */
export async function resolveWorkspace(spec: string, options: SourceOptions): Promise<Source> {
  const kind = workspaceKind(spec);
  if (kind === 'folder') {
    const folder = findFolder(spec, options);
    return { workspace: folder, folder, kind };
  }
  const fetch = kind === 'demo' ? planDemo(spec, options) : planClone(spec, options);
  fs.mkdirSync(path.dirname(options.into), { recursive: true });
  fs.mkdirSync(options.into);
  try {
    await fetch();
  } catch (error) {
    await fs.promises.rm(options.into, { recursive: true, force: true, maxRetries: 5 });
    throw error;
  }
  return { workspace: withoutCredentials(spec), folder: fs.realpathSync.native(options.into), kind };
}

function findFolder(spec: string, { cwd, userHome, plntHome }: SourceOptions): string {
  const named = path.resolve(cwd, /^~([\\/]|$)/.test(spec) ? userHome + spec.slice(1) : spec);
  const hint = 'Give an existing folder, demo:<name> or a git URL.';
  let folder: string;
  try {
    folder = fs.realpathSync.native(named);
    fs.accessSync(folder, fs.constants.R_OK);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(errnoOf(error) ?? '')) {
      throw new PlntError('invalid', `The folder ${named} does not exist.`, hint);
    }
    throw new PlntError('invalid', `The folder ${named} cannot be read: ${messageOf(error)}.`, hint);
  }
  if (!fs.statSync(folder).isDirectory()) {
    throw new PlntError('invalid', `${named} is not a folder.`, 'Give the folder that holds it.');
  }
  if (fs.existsSync(plntHome) && relativeTo(fs.realpathSync.native(plntHome), folder) !== null) {
    throw new PlntError(
      'invalid',
      `${named} is inside PLNT_HOME, where plnt keeps its own data.`,
      'Give a folder outside it, or set PLNT_HOME to another place.',
    );
  }
  return folder;
}

export function listDemos(demosDir: string): string[] {
  return fs
    .readdirSync(demosDir, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => `demo:${entry.name}`)
    .sort();
}

function planDemo(spec: string, { demosDir, into }: SourceOptions): () => Promise<void> {
  const known = listDemos(demosDir);
  if (!known.includes(spec)) {
    throw new PlntError('invalid', `There is no ${spec}.`, `The demos are: ${known.join(', ')}.`);
  }
  return () => fs.promises.cp(path.join(demosDir, spec.slice('demo:'.length)), into, { recursive: true });
}

/** Drops `user:password@` and a token in the user's place. An ssh user is no secret, and stays. */
const withoutCredentials = (text: string): string =>
  text.replace(/(https?:\/\/)[^/\s]*@/gi, '$1').replace(/(ssh:\/\/[^/\s:@]*):[^/\s]*@/gi, '$1@');

function planClone(url: string, options: SourceOptions): () => Promise<void> {
  if (!options.allowGit) {
    throw new PlntError(
      'invalid',
      'Git URLs are turned off on this server.',
      'The operator can turn them on with PLNT_WORKSPACE_GIT=1.',
    );
  }
  if (url.includes('://') && !/^(https?|ssh|git|file):\/\/[^-]/.test(url)) {
    throw new PlntError(
      'invalid',
      `${withoutCredentials(url)} is not a git URL.`,
      'Use an https://, ssh://, git:// or file:// address.',
    );
  }
  return () => clone(url, options);
}

async function clone(url: string, options: SourceOptions): Promise<void> {
  const { spawn } = await import('node:child_process');
  const { into, env, signal, cloneTimeoutMs = CLONE_TIMEOUT_MS } = options;
  signal?.throwIfAborted();
  // A git hook that runs plnt exports variables such as GIT_DIR, which would aim the clone at the user's repository.
  const inherited = Object.entries(env).filter(
    ([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR)$/.test(name),
  );
  const git = spawn('git', ['clone', '--quiet', '--depth=1', '--no-tags', '--template=', '--', url, into], {
    // Windows looks for a program in the working folder first, so that must hold none.
    cwd: into,
    env: {
      ...Object.fromEntries(inherited),
      GIT_TERMINAL_PROMPT: '0',
      GIT_ASKPASS: '',
      SSH_ASKPASS_REQUIRE: 'never',
      GCM_INTERACTIVE: 'never',
      GIT_LFS_SKIP_SMUDGE: '1',
    },
    stdio: ['ignore', 'ignore', 'pipe'],
    // A session of its own has no terminal for ssh to ask on, and ends as one group.
    detached: process.platform !== 'win32',
    windowsHide: true,
  });
  const timeout = AbortSignal.timeout(cloneTimeoutMs);
  const end = (): void => {
    if (git.pid === undefined || git.exitCode !== null || git.signalCode !== null) return;
    if (process.platform !== 'win32') process.kill(-git.pid, 'SIGKILL');
    else
      spawn('taskkill', ['/pid', String(git.pid), '/t', '/f'], { cwd: env.SystemRoot }).on('error', () =>
        git.kill(),
      );
  };
  for (const cause of [timeout, signal]) cause?.addEventListener('abort', end);
  let said = '';
  git.stderr.setEncoding('utf8').on('data', (text: string) => (said = (said + text).slice(-10_000)));
  const outcome = await new Promise<Error | number | null>((resolve) =>
    git.on('error', resolve).on('close', resolve),
  );
  for (const cause of [timeout, signal]) cause?.removeEventListener('abort', end);

  signal?.throwIfAborted();
  if (outcome === 0) return;
  const failure = (cause: string, hint: string): PlntError =>
    new PlntError('invalid', withoutCredentials(`Could not clone ${url}: ${cause}`), hint);
  if (outcome instanceof Error) {
    throw failure(`git did not start (${outcome.message}).`, 'Install git, or give a folder.');
  }
  if (timeout.aborted) {
    throw failure(`it took over ${cloneTimeoutMs / 1000} seconds.`, 'Clone it yourself and give the folder.');
  }
  throw failure(
    clip(withoutCredentials(said.trim()), 600),
    'Check the address. plnt never asks for a password: if the repository is private, clone it yourself and give the folder.',
  );
}
