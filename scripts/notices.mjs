import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from './toolchain.mjs';

/** The licence of each package that one of the bundled `inputs` belongs to, as one text. */
export function noticesFor(inputs) {
  const folders = new Set(
    inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
  );
  const notices = [...folders].sort().map((relative) => {
    const folder = path.resolve(ROOT, relative);
    const read = (file) => fs.readFileSync(path.join(folder, file), 'utf8').trim();
    const { name, version, license } = JSON.parse(read('package.json'));
    const texts = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
    return [`${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
  });
  return `${['plnt includes the following software.', ...notices].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
