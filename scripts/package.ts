// Writes the one .vsix that installs on Windows, macOS and Linux.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { ROOT } from './toolchain.mjs';
import { manifest, packExtension, stageExtension } from './vsix.ts';

const MAX_MB = 30;

const { name, version } = manifest();
const file = path.join(ROOT, `${name}-${version}.vsix`);
const stage = fs.mkdtempSync(path.join(os.tmpdir(), 'plnt-package-'));
process.on('exit', () => fs.rmSync(stage, { recursive: true, force: true }));

if ((await stageExtension(stage, { portable: true })).length) process.exit(1);
for (const old of fs.globSync(`${name}-*.vsix`, { cwd: ROOT })) fs.rmSync(path.join(ROOT, old));
await packExtension(stage, file);

const megabytes = fs.statSync(file).size / 1e6;
console.log(`${path.basename(file)}: ${megabytes.toFixed(1)} MB`);
if (megabytes >= MAX_MB) {
  console.error(`The package must stay under ${MAX_MB} MB.`);
  process.exitCode = 1;
}
