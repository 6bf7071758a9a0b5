import { spawn } from 'node:child_process';
import path from 'node:path';
import { errnoOf, PlntError } from '../protocol/errors.ts';
import type { SearchScope } from '../workspace/private-copy.ts';

export interface Hit {
  path: string;
  line: number;
  text: string;
}

export interface Query {
  /** The pattern, and any flags beyond the scope's. */
  flags: string[];
  signal: AbortSignal;
  /** Returns false once it has enough. */
  onHit: (hit: Hit) => boolean;
}

/** Windows takes a command line of 32,767 characters at most. */
const PATHS_A_CALL = 100;
const FLAGS = [
  ...['--no-config', '--no-messages', '--color=never', '--no-heading', '--with-filename', '--line-number'],
  ...['--null', '--crlf', '--max-columns=300', '--max-columns-preview'],
];

/** Searches one scope. It ends early, without an error, when the signal aborts or `onHit` has enough. */
export async function ripgrep(program: string, scope: SearchScope, query: Query): Promise<void> {
  for (let from = 0; from < scope.paths.length && !query.signal.aborted; from += PATHS_A_CALL) {
    // ripgrep reads `-` as stdin, even after `--`.
    const paths = scope.paths.slice(from, from + PATHS_A_CALL).map((each) => (each === '-' ? './-' : each));
    if (!(await searchPaths(program, { ...scope, paths }, query))) return;
  }
}

function searchPaths(program: string, scope: SearchScope, { flags, signal, onHit }: Query): Promise<boolean> {
  const child = spawn(program, [...FLAGS, ...scope.flags, ...flags, '--', ...scope.paths], {
    cwd: scope.cwd,
    stdio: ['ignore', 'pipe', 'pipe'],
    windowsHide: true,
    signal,
  });
  let wanted = true;
  let partial = '';
  let errors = '';
  let found = false;
  child.stderr.setEncoding('utf8').on('data', (text: string) => (errors = (errors + text).slice(0, 2000)));
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    const rows = (partial + text).split('\n');
    partial = rows.pop() as string;
    found = true;
    for (const hit of rows.map(parseHit)) if (wanted && hit && scope.shows(hit.path)) wanted = onHit(hit);
    if (!wanted) child.kill();
  });
  return new Promise((resolve, reject) => {
    child.on('error', (error) => {
      if (signal.aborted) return;
      const cause = `ripgrep did not start (${errnoOf(error)}: ${program}).`;
      reject(
        new PlntError(
          'unavailable',
          cause,
          'Use list_files and read_file, and tell the user to reinstall plnt.',
        ),
      );
    });
    // Code 2 with no message only means that some file could not be read.
    child.on('close', (code) =>
      code === 2 && errors && !found ? reject(new PlntError('invalid', errors.trim())) : resolve(wanted),
    );
  });
}

function parseHit(row: string): Hit | null {
  const [, file, line, text] = /^([^\0]+)\0(\d+):(.*?)\r?$/s.exec(row) ?? [];
  if (file === undefined || text === undefined) return null;
  return { path: file.replaceAll(path.sep, '/').replace(/^\.\//, ''), line: Number(line), text };
}
