import { existsSync } from 'node:fs';
import path from 'node:path';

/** The ripgrep that VS Code ships, whose place differs between versions and between desktop and server. */
export function findRipgrep(appRoot: string): string | undefined {
  const program = process.platform === 'win32' ? 'rg.exe' : 'rg';
  const packages = [`ripgrep-universal/bin/${process.platform}-${process.arch}`, 'ripgrep/bin'];
  return ['node_modules.asar.unpacked', 'node_modules']
    .flatMap((modules) => packages.map((bin) => path.join(appRoot, modules, '@vscode', bin, program)))
    .find((file) => existsSync(file));
}
