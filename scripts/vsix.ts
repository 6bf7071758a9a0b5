import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { build } from '../esbuild.mjs';
import { ROOT } from './toolchain.mjs';

const HERE = `${process.platform}-${process.arch}`;
/** Those that better-sqlite3 has binaries for. */
const PLATFORMS = ['linux', 'darwin', 'win32'].flatMap((os) => [`${os}-x64`, `${os}-arm64`]);

export const manifest = () => JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8'));

export interface StageOptions {
  /** Takes the native binaries of every platform, and not just this machine's. */
  portable: boolean;
  /** Further contribution points, which only a test needs. */
  contributes?: object;
}

function copy(from: string, to: string, filter?: (file: string) => boolean): void {
  fs.cpSync(path.join(ROOT, from), to, { recursive: true, filter });
}

function stageSqlite(modules: string, { portable }: StageOptions): void {
  const source = 'node_modules/better-sqlite3';
  // Version 12 has no prebuilds/: its one binary fits one Node version, and the editor's is unknown.
  if (!fs.existsSync(path.join(ROOT, source, 'prebuilds'))) {
    throw new Error('The extension needs better-sqlite3 13, and another is installed. Run `npm ci`.');
  }
  const fits = (file: string): boolean =>
    portable || !file.endsWith('.node') || file.replace('linuxmusl', 'linux').endsWith(`${HERE}.node`);
  for (const name of ['package.json', 'LICENSE', 'lib', 'prebuilds']) {
    copy(`${source}/${name}`, path.join(modules, 'better-sqlite3', name), fits);
  }
}

/** VS Code has a ripgrep of its own, but has moved it before. This one is laid out as npm would install it. */
function stageRipgrep(modules: string, { portable }: StageOptions): void {
  copy('node_modules/@vscode/ripgrep', path.join(modules, '@vscode/ripgrep'));
  for (const platform of portable ? PLATFORMS : [HERE]) {
    const binaries = path.join(modules, `@vscode/ripgrep-${platform}/bin`);
    copy(`node_modules/@vscode/ripgrep-universal/bin/${platform}`, binaries);
  }
}

/** Builds the extension as it is installed into the empty `folder`. Returns the bundles that failed. */
export async function stageExtension(folder: string, options: StageOptions): Promise<string[]> {
  const { failed } = await build({ outdir: path.join(folder, 'dist') });
  const extension = manifest();
  Object.assign(extension.contributes, options.contributes);
  for (const name of ['bundles', 'demos', 'media', 'README.md', 'CHANGELOG.md', 'LICENSE', '.vscodeignore']) {
    if (fs.existsSync(path.join(ROOT, name))) copy(name, path.join(folder, name));
  }
  for (const key of ['bin', 'files', 'scripts', 'dependencies', 'devDependencies']) delete extension[key];
  fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify(extension, null, 2));
  // vsce leaves out a top-level node_modules.
  stageSqlite(path.join(folder, 'dist/node_modules'), options);
  stageRipgrep(path.join(folder, 'dist/node_modules'), options);
  return failed;
}

/** Zips a staged extension. */
export async function packExtension(folder: string, packagePath: string): Promise<void> {
  const vsce = path.join(ROOT, 'node_modules/@vscode/vsce/vsce');
  const flags = ['--no-dependencies', '--allow-missing-repository', '--no-rewrite-relative-links'];
  await promisify(execFile)(process.execPath, [vsce, 'package', ...flags, '--out', packagePath], {
    cwd: folder,
  });
}
