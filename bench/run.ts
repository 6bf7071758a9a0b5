// Runs every benchmark, or with `npm run bench -- NAME [OPTIONS]` that one. Exits 1 if a target is missed.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

const here = import.meta.dirname;
const all = fs
  .globSync('*.ts', { cwd: here })
  .map((file) => path.basename(file, '.ts'))
  .filter((name) => name !== 'run')
  .sort();
const [only, ...options] = process.argv.slice(2);
if (only && !all.includes(only)) {
  console.error(`There is no benchmark "${only}". There are: ${all.join(', ')}.`);
  process.exit(2);
}
for (const name of only ? [only] : all) {
  console.log(`\n# ${name}`);
  const { status } = spawnSync(process.execPath, [path.join(here, `${name}.ts`), ...options], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = 1;
}
