import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Excerpt } from '../../runtime/protocol/attachments.ts';
import type { Environment } from '../../runtime/protocol/editor.ts';
import { errnoOf, PlntError } from '../../runtime/protocol/errors.ts';

const MAX_OUTPUT_BYTES = 64_000_000;
const TIMEOUT_MS = 30_000;
const DIFF = [
  'diff-index',
  '--patch',
  '--relative',
  '--no-prefix',
  '--no-renames',
  '--ignore-submodules=dirty',
];

async function git(
  folder: string,
  environment: Environment,
  args: string[],
  config: [string, string][] = [],
): Promise<string> {
  const settings = [['core.fsmonitor', 'false'], ['core.quotePath', 'false'], ...config];
  const env: NodeJS.ProcessEnv = {
    ...environment,
    GIT_NO_LAZY_FETCH: '1',
    GIT_CONFIG_COUNT: `${settings.length}`,
  };
  settings.forEach(([key, value], index) =>
    Object.assign(env, { [`GIT_CONFIG_KEY_${index}`]: key, [`GIT_CONFIG_VALUE_${index}`]: value }),
  );
  try {
    const options = { cwd: folder, env, maxBuffer: MAX_OUTPUT_BYTES, timeout: TIMEOUT_MS };
    return (await promisify(execFile)('git', args, options)).stdout;
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    const cause = errnoOf(error) === 'ENOENT' ? 'git is not on PATH' : (stderr || message).split('\n')[0];
    throw new PlntError('invalid', `The git diff could not be read: ${cause}`, 'Remove it from the message.');
  }
}

/** A header names its file twice. Of a quoted name only the form matters: it decides what counts as secret. */
function pathOf(patch: string): string {
  const twice = patch.slice('diff --git '.length, patch.indexOf('\n'));
  const name = twice.slice(0, (twice.length - 1) / 2);
  return name.startsWith('"') ? name.slice(1, -1).replace(/\\./g, '_') : name;
}

/**
 * What is not committed in `folder`, staged or not. Each file is an excerpt of its own, so that a secret one
 * can be withheld. No program that the repository's own config names is run.
 */
export async function gitDiff(folder: string, environment: Environment): Promise<Excerpt[]> {
  const run = git.bind(null, folder, environment);
  const [config, head, untracked] = await Promise.all([
    run(['config', '--list', '--show-scope', '--name-only']),
    run(['rev-parse', '--revs-only', 'HEAD']),
    // A new folder is one line, as in `git status`: it may be a virtualenv of thousands of files.
    run(['ls-files', '--others', '--exclude-standard', '--directory', '--no-empty-directory']),
  ]);
  const filters = [...config.matchAll(/^(?:local|worktree)\t(filter\..*)\.\w+$/gm)].flatMap(([, filter]) =>
    ['clean', 'process', 'required'].map((key): [string, string] => [`${filter}.${key}`, '']),
  );
  const patches = head ? await run([...DIFF, 'HEAD', '--'], filters) : '';
  const added = untracked + (head ? '' : await run(['ls-files']));
  const excerpts: Excerpt[] = patches
    .split(/(?<=\n)(?=diff --git )/)
    .filter(Boolean)
    .map((text) => ({ path: pathOf(text), text }));
  if (added) excerpts.push({ text: `New files, not committed yet:\n${added}` });
  return excerpts.length ? excerpts : [{ text: 'There are no uncommitted changes.' }];
}
