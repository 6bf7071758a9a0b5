/** What runs a bundle's own tools. */
import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../protocol/editor.ts';
import { PlntError } from '../../protocol/errors.ts';
import { entriesOf, spellings } from '../../sandbox/paths.ts';

export type Language = 'python' | 'node';

export interface Program {
  argv: string[];
  /** What the sandbox must show for it to start. */
  readable: string[];
  env: Environment;
}

const PYTHONS = process.platform === 'win32' ? ['py', 'python', 'python3'] : ['python3', 'python'];

export function languageOf(file: string): Language | undefined {
  if (/\.py$/i.test(file)) return 'python';
  return /(?<!\.d)\.m?[jt]s$/i.test(file) ? 'node' : undefined;
}

/** `PLNT_PYTHON`, else the first on PATH. It looks at files, and starts nothing. */
export function findPython(env: Environment): string | PlntError {
  const given = env.PLNT_PYTHON?.trim().replace(/^~(?=[\\/])/, () => env.HOME ?? '~');
  const suffixes = process.platform === 'win32' ? ['.exe', ''] : [''];
  const places = (name: string): string[] =>
    path.isAbsolute(name) ? [name] : entriesOf(env.PATH ?? env.Path).map((dir) => path.join(dir, name));
  const found = (given ? [given] : PYTHONS)
    .flatMap(places)
    .flatMap((file) => suffixes.map((suffix) => file + suffix))
    .find((file) => fs.existsSync(file) && fs.statSync(file).isFile());
  const cause = given
    ? `PLNT_PYTHON is "${given}", and there is no such program`
    : 'there is no Python on PATH';
  const hint = 'Install Python 3.9 or later, or give its full path in PLNT_PYTHON (the setting plnt.python).';
  return found ?? new PlntError('unavailable', cause, hint);
}

/** `dist` is plnt's folder of that name. */
export function programFor(language: Language, dist: string, env: Environment): Program {
  const shipped = (name: string): string => fs.realpathSync.native(path.join(dist, name));
  if (language === 'node') {
    const [host, hooks] = [shipped('tool-host.cjs'), shipped('tool-hooks.cjs')];
    const node = process.execPath;
    // In the editor this program is Electron, whose libraries lie round it.
    const app = process.versions.electron ? [/^.*?\.app(?=\/)/.exec(node)?.[0] ?? path.dirname(node)] : [];
    return {
      argv: [node, '--no-warnings', host],
      readable: [host, hooks, ...app, ...installationOf(node)],
      env: process.versions.electron ? { ELECTRON_RUN_AS_NODE: '1' } : {},
    };
  }
  const python = findPython(env);
  if (python instanceof PlntError) throw python;
  const host = shipped('tool-host.py');
  // -E, because PYTHONPATH may lead into the copy, where an agent could plant a module that reads the secrets.
  return {
    argv: [python, '-E', '-B', '-u', '-X', 'utf8', host],
    readable: [host, ...installationOf(python)],
    env: {},
  };
}

/** A program's folder and its libraries, which need not be on PATH. Never the folder above, which may be a home. */
function installationOf(program: string): string[] {
  const parts = spellings([program]).flatMap((file) =>
    path.basename(path.dirname(file)) === 'bin'
      ? ['bin', 'lib', 'lib64', 'pyvenv.cfg'].map((name) => path.resolve(file, '../..', name))
      : [file],
  );
  return [...new Set(parts)].filter(
    (part) => !/^(\/usr)?\/(bin|lib|lib64)$/.test(part) && fs.existsSync(part),
  );
}
