import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { scratch, until } from '../../support/scratch.ts';
import { needsLinux } from '../sandbox/setup.ts';
import { closeWorkspaces, workspace } from './setup.ts';

describe('list_files', () => {
  afterEach(closeWorkspaces);

  it('lists to the depth asked for, without ignored files', async () => {
    const { call } = await workspace({
      '.gitignore': 'out\n',
      'out/x': '',
      'src/a.ts': '',
      'src/deep/b.ts': '',
    });
    assert.equal((await call('list_files', {})).output, '.gitignore\nsrc/\nsrc/a.ts\nsrc/deep/');
    assert.equal((await call('list_files', { path: 'src', depth: 1 })).output, 'src/a.ts\nsrc/deep/');
  });

  it('says when there is more', async () => {
    const { call } = await workspace(
      Object.fromEntries(Array.from({ length: 510 }, (_, n) => [`f${n}`, ''])),
    );
    const lines = (await call('list_files', {})).output.split('\n');
    assert.equal(lines.length, 501);
    assert.match(lines.at(-1), /There are more/);
  });
});

describe('read_file', () => {
  afterEach(closeWorkspaces);

  it('numbers the lines, alike for LF, CRLF with a BOM, and UTF-16', async () => {
    const files = { lf: 'é\nb\n', crlf: '\ufeffé\r\nb\r\n', wide: Buffer.from('\ufeffé\r\nb', 'utf16le') };
    const { call } = await workspace(files);
    for (const path of Object.keys(files)) {
      assert.deepEqual(await call('read_file', { path }), {
        ok: true,
        output: '1\té\n2\tb',
        read: [path],
        changed: [],
      });
    }
  });

  it('gives every line of a large file once, when its hints are followed', async () => {
    const lines = Array.from(
      { length: 5000 },
      (_, index) => `${index + 1}\tthe text of line number ${index}`,
    );
    const { call } = await workspace({ 'big.txt': lines.map((line) => line.split('\t')[1]).join('\n') });
    const got = [];
    for (let start = '1'; start;) {
      const { output } = await call('read_file', { path: 'big.txt', start });
      assert.ok(output.length <= 64 * 1024);
      start = /Read on with start=(\d+)/.exec(output)?.[1];
      got.push(...output.split('\n').filter((line) => !line.startsWith('[')));
    }
    assert.deepEqual(got, lines);
  });

  it('counts its 64 KB in bytes', async () => {
    const { call } = await workspace({
      'many.txt': '漢字漢字漢字\n'.repeat(9000),
      'one.txt': '漢'.repeat(40_000),
    });
    for (const path of ['many.txt', 'one.txt']) {
      const size = Buffer.byteLength((await call('read_file', { path })).output);
      assert.ok(size > 60_000 && size <= 64 * 1024, `${size} bytes of ${path}`);
    }
  });

  it('does not count a line that lost its middle as read', async () => {
    const { call, refused } = await workspace({ 'data.json': `[${'1,'.repeat(50_000)}2]\n` });
    await call('read_file', { path: 'data.json' });
    assert.match(
      await refused('write_file', { path: 'data.json', content: '[1]' }),
      /lines that you have not read/,
    );
  });

  it('moves on past a line that is too long to show', async () => {
    const { call } = await workspace({ 'min.js': `A${'x'.repeat(2e6)}Z\nnext\n` });
    assert.match(
      (await call('read_file', { path: 'min.js' })).output,
      /^1\tAx+\n.*left out.*\nx+Z\n2\tnext$/,
    );
  });

  it('takes ranges as models write them, and explains one that is empty', async () => {
    const { call, refused } = await workspace({ f: 'a\nb\nc\n' });
    const range = async (start, end) => (await call('read_file', { path: 'f', start, end })).output;
    assert.equal(await range(0, 1), '1\ta\n[Lines 1-1 of 3. Read on with start=2.]');
    for (const [start, end] of [[2, -1], [2, 99], [-2]]) assert.equal(await range(start, end), '2\tb\n3\tc');
    assert.match(await refused('read_file', { path: 'f', start: 4 }), /has only 3 lines/);
    assert.match(await refused('read_file', { path: 'f', start: 3, end: 2 }), /end is before start/);
  });

  it('names a binary file, an empty file and a folder as such', async () => {
    const { call, refused } = await workspace({ 'a.png': Buffer.of(137, 0, 1), empty: '', 'src/a': '' });
    assert.equal((await call('read_file', { path: 'a.png' })).output, 'a.png is a binary file of 3 bytes.');
    assert.equal((await call('read_file', { path: 'empty' })).output, 'empty is empty.');
    assert.match(await refused('read_file', { path: 'src' }), /folder/);
  });

  it('suggests the file that was probably meant', async () => {
    const { refused } = await workspace({ 'app/store.py': '', 'app/handlers.py': '', 'README.md': '' });
    assert.match(await refused('read_file', { path: 'src/store.py' }), /Did you mean app\/store.py\?/);
    assert.match(await refused('read_file', { path: 'app/handler.py' }), /Did you mean app\/handlers.py\?/);
    assert.match(await refused('read_file', { path: 'nothing.c' }), /no file nothing.c. Find it with/);
  });
});

describe('search', () => {
  afterEach(closeWorkspaces);

  const FILES = {
    '.gitignore': 'dist\n',
    '.env': 'total=secret\n',
    'dist/a.ts': 'total\n',
    'src/b.tsx': 'one\r\nconst total = 2\r\n',
    'src/a.ts': 'total(1)\n',
    'notes.md': 'Total --flag\n',
    'logo.bin': Buffer.from('\0total'),
  };
  const BOTH = 'src/a.ts:1:total(1)\nsrc/b.tsx:2:const total = 2';
  async function finder(files = FILES) {
    const opened = await workspace(files);
    return {
      ...opened,
      find: async (pattern, more?) => (await opened.call('search', { pattern, ...more })).output,
    };
  }

  it('gives sorted hits, and none from ignored, secret or binary files', async () => {
    const { find } = await finder();
    assert.equal(await find('total'), BOTH);
    assert.equal(await find('total', { glob: '*' }), BOTH);
    assert.equal(await find('absent'), 'No matches in the workspace.');
  });

  it('narrows by root and by glob', async () => {
    const { find, folder } = await finder();
    for (const glob of ['*.{ts,tsx}', 'src/**', './src/*.ts*', '**/*.ts, **/*.tsx', '!*.md']) {
      assert.equal(await find('(?i)total', { glob }), BOTH, glob);
    }
    assert.equal(await find('total', { root: 'src', glob: '*.ts' }), 'src/a.ts:1:total(1)');
    assert.equal(await find('total', { root: path.join(folder, 'src/a.ts') }), 'src/a.ts:1:total(1)');
  });

  it("sees agents' changes in place of the user's text, under a glob too", async () => {
    const { find, call } = await finder();
    await call('edit_file', { path: 'src/a.ts', old_text: 'total(1)', new_text: 'total(9)' });
    await call('write_file', { path: 'new.md', content: 'total\n' });
    assert.equal(await find('total', { glob: '*.ts' }), 'src/a.ts:1:total(9)');
    assert.equal(await find('total', { glob: '*.md' }), 'new.md:1:total');
  });

  it('takes a leading dash, look-around, and $ before a CRLF', async () => {
    const { find } = await finder();
    assert.equal(await find('--flag'), 'notes.md:1:Total --flag');
    assert.equal(await find('total(?! =)'), 'src/a.ts:1:total(1)');
    assert.equal(await find('2$'), 'src/b.tsx:2:const total = 2');
  });

  it('searches a broken expression as plain text, and refuses one that spans lines', async () => {
    const { find, refused } = await finder();
    assert.match(await find('total('), /^src\/a.ts:1:total\(1\)\n.*plain text/);
    for (const pattern of ['one\nconst', 'one\\nconst']) {
      assert.match(await refused('search', { pattern }), /cannot span lines/);
    }
  });

  it('bounds the number of hits and the length of each', async () => {
    const { find } = await finder({
      'a.txt': `hit${'x'.repeat(1e6)}\n${'hit\n'.repeat(149)}`,
      'b.txt': 'many\n'.repeat(1e5),
    });
    const lines = (await find('hit')).split('\n');
    assert.ok(lines[0].length < 400);
    assert.deepEqual(
      [lines.length, lines.at(-1)],
      [101, '[100 of 150 matches. Narrow the pattern, root or glob.]'],
    );
    assert.match(await find('many'), /100 of 2000 or more matches/);
  });

  it('says so when ripgrep is missing', async () => {
    const { refused } = await workspace(FILES, { ripgrep: path.join(scratch(), 'rg') });
    assert.match(await refused('search', { pattern: 'a' }), /ripgrep did not start/);
  });

  describe('when it is stopped', () => {
    needsLinux();

    it('ends the program', async () => {
      const ripgrep = path.join(scratch(), 'rg');
      fs.writeFileSync(ripgrep, '#!/bin/sh\n: > "$0.started"\nexec sleep 1000\n', { mode: 0o755 });
      const { refused } = await workspace(FILES, { ripgrep });
      const stop = new AbortController();
      const searching = refused('search', { pattern: 'a' }, { signal: stop.signal });
      await until(() => fs.existsSync(`${ripgrep}.started`));
      stop.abort();
      assert.equal(await searching, 'Stopped.');
    });
  });
});
