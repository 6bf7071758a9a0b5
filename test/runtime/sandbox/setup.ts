import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { collect } from '../../../src/runtime/sandbox/run.ts';
import { createSandbox } from '../../../src/runtime/sandbox/sandbox.ts';
import { skip } from '../../support/needs.ts';
import { put, scratch, until } from '../../support/scratch.ts';

export const NODE = process.execPath;
export const PATH = [process.env.PATH, path.dirname(NODE)].join(path.delimiter);

/** A PATH with the usual programs and no bwrap. */
export function pathWithoutSandbox() {
  const bin = scratch();
  for (const name of ['sh', 'cat', 'sleep', 'git', 'env', 'echo', 'touch']) {
    const found = PATH.split(path.delimiter).find((dir) => fs.existsSync(path.join(dir, name)));
    fs.symlinkSync(path.join(found, name), path.join(bin, name));
  }
  return bin;
}

/** Skips the suite, with the reason, unless a Linux sandbox works here. */
export function needsSandbox() {
  before(async function () {
    if (process.platform !== 'linux') skip(this, 'These tests are for the Linux sandbox.');
    const problem = await machine().sandbox.problem();
    if (problem) skip(this, problem);
  });
}

/** Skips the suite where a sandbox can't be taken away by PATH. */
export function needsLinux() {
  before(function () {
    if (process.platform !== 'linux') skip(this, 'These tests are for Linux.');
  });
}

/** A made-up user: a home that holds `files`, the project and plnt's own folder, and a sandbox for it. */
export function machine({ files = {}, env = () => ({}) } = {}) {
  const home = scratch({ 'project/a.txt': 'real\n', '.plnt/work/copy/a.txt': 'copy\n', ...files });
  const plntHome = path.join(home, '.plnt');
  const folder = path.join(home, 'project');
  const dir = path.join(plntHome, 'work/copy');
  const place = {
    dir,
    top: dir,
    scratch: `${plntHome}/work/scratch`,
    folder,
    hidden: [folder],
    readable: [],
  };
  const settings = { env: { PATH, HOME: home, ...env(home) }, plntHome };
  const sandbox = createSandbox(settings);
  async function run(argv, command = {}, limits = {}) {
    const child = await sandbox.spawn({ ...place, argv, ...command });
    const outcome = await collect(child, { timeoutMs: 50_000, keep: 20_000, ...limits });
    return { ...outcome, output: outcome.head + outcome.tail };
  }
  const sh = (line, command?, limits?) => run(['sh', '-c', line], command, limits);
  return { home, plntHome, folder, dir, place, settings, sandbox, run, sh };
}

/**
 * Puts `linger.cjs` in `dir`. It runs for ever, ignores SIGTERM, and holds a connection to the test,
 * which shows that it is alive even from inside another process namespace. Once connected it makes `ready`.
 */
export async function lingering(dir) {
  put(dir, {
    'linger.cjs': `process.on('SIGTERM', () => {});
      require('net').connect('alive', () => require('fs').writeFileSync('ready', ''));`,
  });
  let ended = false;
  const server = net.createServer((socket) => socket.resume().on('close', () => (ended = true)));
  await new Promise((resolve) => server.listen(path.join(dir, 'alive'), resolve));
  server.unref();
  return {
    line: `'${NODE}' linger.cjs`,
    awaitReady: 'while [ ! -e ready ]; do sleep 0.05; done',
    started: () => until(() => fs.existsSync(path.join(dir, 'ready')), 'the process to start'),
    ended: () => until(() => ended, 'the process to end'),
  };
}
