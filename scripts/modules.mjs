import fs from 'node:fs';
import path from 'node:path';
import { findProgram, ROOT, runProgram } from './toolchain.mjs';

const readJson = (file) => JSON.parse(fs.readFileSync(path.join(ROOT, file), 'utf8'));

function npmIn(folder, ...words) {
  // A global install from git hands its own settings down, and they would misdirect this one.
  const place = ['--global=false', '--location=project', `--prefix=${folder}`];
  const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  const { status } = runProgram(findProgram('npm'), [...words, ...place, ...flags], {
    cwd: folder,
    stdio: ['ignore', 2, 2],
  });
  if (status !== 0) process.exit(status ?? 1);
}

function modulesMatchLock() {
  if (!fs.existsSync(path.join(ROOT, 'node_modules/.package-lock.json'))) return false;
  const installed = readJson('node_modules/.package-lock.json').packages;
  return Object.entries(readJson('package-lock.json').packages).every(
    ([name, locked]) => !name || locked.optional || installed[name]?.version === locked.version,
  );
}

export function installModules() {
  if (modulesMatchLock()) return;
  console.error('Installing node_modules');
  npmIn(ROOT, 'ci', '--include=dev');
}

/**
 * `npm install -g GIT_URL` prepares its temporary clone with a second install that is global too. That
 * replaces the folder being filled with a link to the clone, which npm then deletes, and reports success.
 * Once that inner install is over, this puts the folder and its dependencies back.
 */
export function mendGlobalInstallFromGit() {
  const { npm_config_global, _PACOTE_NO_PREPARE_: inInnerInstall } = process.env;
  if (npm_config_global !== 'true' || inInnerInstall || !path.basename(ROOT).startsWith('git-clone')) return;
  const { name, dependencies } = readJson('package.json');
  const globalModules = runProgram(findProgram('npm'), ['root', '--global'], { encoding: 'utf8' }).stdout;
  const target = path.join(globalModules.trim(), name);
  if (!fs.existsSync(target) || fs.realpathSync(target) !== ROOT) return;
  fs.unlinkSync(target);
  fs.mkdirSync(target);
  fs.writeFileSync(path.join(target, 'package.json'), JSON.stringify({ dependencies }));
  npmIn(target, 'install', '--no-package-lock');
}
