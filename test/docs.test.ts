import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from '../scripts/toolchain.mjs';
import { closeAll, plnt, startWorld } from './support/runtime.ts';
import { read } from './support/scratch.ts';

const PAGES = ['README.md', ...fs.globSync('docs/*.md', { cwd: ROOT })];
const proseOf = (page) => read(ROOT, page).replace(/^```[^]*?^```/gm, '');
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

describe('the docs', () => {
  afterEach(closeAll);

  it('link only to pages and headings that exist', () => {
    const broken = PAGES.flatMap((page) =>
      [
        ...proseOf(page)
          .replace(/`[^`\n]*`/g, '')
          .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
      ].flatMap(([link, file, anchor]) => {
        const target = file ? path.join(path.dirname(page), file) : page;
        return fs.existsSync(path.join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor))
          ? []
          : `${page}: ${link}`;
      }),
    );
    assert.deepEqual(broken, []);
  });

  it('name every command of the CLI', async () => {
    const { stdout } = await plnt(await startWorld({}), ['--help']);
    const commands = stdout.split('Commands:')[1].match(/(?<=^ {2})[\w-]+/gm);
    const page = read(ROOT, 'docs/cli.md');
    assert.deepEqual(
      commands.filter((name) => !page.includes(`\`${name}`)),
      ['help'],
    );
  });

  it('name every setting of the environment', () => {
    const all = PAGES.map((page) => read(ROOT, page)).join();
    const names = read(ROOT, 'src/runtime/service/settings.ts').match(/PLNT_[A-Z_]+[A-Z]\b/g);
    assert.deepEqual(
      names.filter((name) => !all.includes(name)),
      [],
    );
  });
});
