// Finds, and when need be installs, the programs that development takes. This runs on Node 20 with
// no node_modules, so it is plain JavaScript and imports only what Node has.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

export const ROOT = path.dirname(import.meta.dirname);
const WINDOWS = process.platform === 'win32';

const CACHE =
  process.env.PLNT_DEV_CACHE ??
  path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'plnt-dev');

/** A program can't be had here. The message says what to install. */
export class MissingProgram extends Error {}

/** The full path of the first of `names` that is on PATH. */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  return names
    .flatMap((name) => (WINDOWS ? [`${name}.exe`, `${name}.cmd`, `${name}.bat`] : [name]))
    .flatMap((file) => folders.map((folder) => path.resolve(folder, file)))
    .find((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile());
}

/** `spawnSync` that also starts Windows batch files, such as npm.cmd, which need a shell. */
export function runProgram(program, args, options) {
  if (!/\.(cmd|bat)$/i.test(program)) return spawnSync(program, args, options);
  return spawnSync([program, ...args].map((word) => `"${word}"`).join(' '), { ...options, shell: true });
}

/** The path of `file` in the cached conda-forge environment `name`, which is made on first use. */
function fromCondaForge(name, packages, file, advice) {
  const prefix = path.join(CACHE, name);
  // Written last, so an interrupted install is done again.
  const stamp = path.join(prefix, '.installed');
  if (fs.existsSync(stamp)) return path.join(prefix, file);

  const conda = findProgram('micromamba', 'mamba', 'conda');
  if (!conda) {
    throw new MissingProgram(`${advice}, or install micromamba and plnt will take it from conda-forge.`);
  }
  console.error(`Installing ${packages.join(' and ')} from conda-forge into ${prefix}`);
  fs.rmSync(prefix, { recursive: true, force: true });
  const args = ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages];
  const { status, stderr } = runProgram(conda, args, { encoding: 'utf8' });
  if (status !== 0) throw new MissingProgram(`${stderr}conda-forge did not supply ${name}. ${advice}.`);
  fs.writeFileSync(stamp, '');
  return path.join(prefix, file);
}

/** A Node that runs TypeScript and loads better-sqlite3 13: this one if it can, else a cached one. */
export function modernNode() {
  if (process.features.typescript && Number(process.versions.napi) >= 10) return process.execPath;
  const advice = `This is Node ${process.versions.node}. Install Node 22.18 or later`;
  return fromCondaForge('node', ['nodejs=22'], WINDOWS ? 'node.exe' : 'bin/node', advice);
}

/** The command that starts code-server. */
export function codeServer() {
  if (process.env.PLNT_CODE_SERVER) return [process.env.PLNT_CODE_SERVER];
  if (WINDOWS) throw new MissingProgram('code-server does not run on Windows. Put `code` on PATH.');
  const advice = 'Install code-server 4.101 or later and set PLNT_CODE_SERVER to its path';
  const node = fromCondaForge('code-server', ['code-server=4.114'], 'bin/node', advice);
  // The package's own wrapper would take whichever `node` is on PATH.
  return [node, path.resolve(node, '../../share/code-server/out/node/entry.js')];
}

export const condaProgram = (name, from = name) =>
  findProgram(name) ?? fromCondaForge(from, [from], `bin/${name}`, `Install ${from}`);
