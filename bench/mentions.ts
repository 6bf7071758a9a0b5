// How long the list behind `@` takes in a large folder: its first listing, and then each keystroke.
// Usage: node bench/mentions.ts. Exits 1 if a target is missed.
import fs from 'node:fs';
import path from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { createFileIndex } from '../src/extension/context/file-index.ts';
import { bestMatches } from '../src/extension/context/fuzzy.ts';
import { scratch } from '../test/support/scratch.ts';
import { median, report, timed } from './support/measure.ts';

const FILES = 100_000;
const WORDS = [
  'account',
  'billing',
  'cart',
  'editor',
  'request',
  'service',
  'session',
  'store',
  'test',
  'view',
];
const TYPED = ['sessionstore', 'billing/cart/view', 'rqsrv42', 'nothing-has-this'];

const folder = { name: 'large', path: scratch() };
for (let n = 0; n < FILES; n++) {
  const [a, b, c, d, e] = [...String(n).padStart(5, '0')].map((digit) => WORDS[Number(digit)]);
  const dir = path.join(folder.path, `packages/${a}/src/${b}/${c}`);
  if (n % 100 === 0) fs.mkdirSync(dir, { recursive: true });
  fs.writeFileSync(path.join(dir, `${d}-${e}${n % 97}.ts`), '');
}

const listings = [];
for (let round = 0; round < 5; round++)
  listings.push(await timed(() => createFileIndex(() => rgPath).entries(folder, false)));
report(`The first listing of ${FILES} files`, median(listings), { limit: 1000 });

const entries = await createFileIndex(() => rgPath).entries(folder, false);
const keystrokes = [];
for (const word of TYPED)
  for (let length = 1; length <= word.length; length++)
    keystrokes.push(await timed(() => bestMatches(entries, word.slice(0, length), 30)));
report('A keystroke, median', median(keystrokes), { limit: 50 });
report('A keystroke, slowest', Math.max(...keystrokes), { limit: 100 });
