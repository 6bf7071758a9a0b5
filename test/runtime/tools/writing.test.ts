import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { read, scratch } from '../../support/scratch.ts';
import { needsLinux } from '../sandbox/setup.ts';
import { closeWorkspaces, workspace } from './setup.ts';

const FORTY = Array.from({ length: 40 }, (_, index) => `line ${index + 1}.\n`).join('');

describe('write_file', () => {
  afterEach(closeWorkspaces);

  it('creates a file in the copy alone, and can then replace it', async () => {
    const { call, inCopy, folder } = await workspace({});
    assert.deepEqual(await call('write_file', { path: 'a/b.txt', content: '1\n2\n' }), {
      ok: true,
      output: 'Created a/b.txt (2 lines).',
      read: [],
      changed: [{ path: 'a/b.txt', op: 'created' }],
    });
    await call('write_file', { path: './a/b.txt', content: '3\n' });
    assert.deepEqual([await inCopy('a/b.txt'), fs.readdirSync(folder)], ['3\n', []]);
  });

  it('makes no file of a path that names a folder', async () => {
    const { refused } = await workspace({});
    assert.match(await refused('write_file', { path: 'src/', content: '' }), /src\/ names a folder/);
  });

  it('replaces a file only after all of it was read', async () => {
    const { call, refused, inCopy } = await workspace({ f: FORTY });
    const write = { path: 'f', content: 'new\n' };
    assert.match(await refused('write_file', write), /you have not read it/);
    await call('read_file', { path: 'f', end: 20 });
    assert.match(await refused('write_file', write), /has lines that you have not read/);
    await call('read_file', { path: 'f', start: 21 });
    await call('write_file', write);
    assert.equal(await inCopy('f'), 'new\n');
  });

  it("refuses stale text, so that another agent's edit is not lost", async () => {
    const { call, agent, inCopy } = await workspace({ f: FORTY });
    const second = agent('second');
    await Promise.all([call('read_file', { path: 'f' }), second.call('read_file', { path: 'f' })]);
    await call('edit_file', { path: 'f', old_text: 'line 1.', new_text: 'first' });
    const stale = { path: 'f', content: FORTY.replace('line 30.', 'second') };
    assert.match(await second.refused('write_file', stale), /changed since you read it.*Read it again/);
    // Neither a look at one part nor an edit of its own shows an agent what else has changed.
    await second.call('edit_file', { path: 'f', old_text: 'line 30.', new_text: 'second' });
    await second.refused('write_file', stale);
    await second.call('read_file', { path: 'f', start: 25, end: 35 });
    await second.refused('write_file', stale);
    assert.equal(await inCopy('f'), stale.content.replace('line 1.', 'first'));
  });

  it('needs no new read after an edit of its own', async () => {
    const { call } = await workspace({ f: 'a\n' });
    await call('read_file', { path: 'f' });
    await call('edit_file', { path: 'f', old_text: 'a', new_text: 'b' });
    assert.equal((await call('write_file', { path: 'f', content: 'c\n' })).output, 'Replaced f (1 line).');
  });

  it('keeps the BOM and line endings, and reports no change for the same text', async () => {
    const { call, inCopy } = await workspace({ f: '\ufeffa\r\nb\r\n' });
    await call('read_file', { path: 'f' });
    assert.deepEqual((await call('write_file', { path: 'f', content: 'a\nb\n' })).changed, []);
    await call('write_file', { path: 'f', content: 'a\nx\nb\n' });
    assert.equal(await inCopy('f'), '\ufeffa\r\nx\r\nb\r\n');
  });

  it('refuses a path outside the workspace, in .git, or left out of the copy', async () => {
    const { refused, folder } = await workspace({ '.env': 'KEY=1\n' });
    const outside = scratch();
    for (const target of ['../x', path.join(outside, 'x'), `${folder}2/x`]) {
      assert.match(await refused('write_file', { path: target, content: 'x' }), /outside the workspace/);
    }
    assert.match(await refused('write_file', { path: '.git/hooks/pre-commit', content: 'x' }), /git/);
    assert.match(await refused('write_file', { path: '.env', content: 'x' }), /left out/);
    assert.deepEqual([fs.readdirSync(outside), read(folder, '.env')], [[], 'KEY=1\n']);
  });
});

describe('edit_file', () => {
  afterEach(closeWorkspaces);

  async function editor(text) {
    const { call, refused, inCopy } = await workspace({ f: text });
    return {
      async edit(old_text, new_text, replace_all?) {
        await call('edit_file', { path: 'f', old_text, new_text, replace_all });
        return inCopy('f', 'latin1');
      },
      async miss(old_text, new_text = 'new') {
        const output = await refused('edit_file', { path: 'f', old_text, new_text });
        assert.equal(await inCopy('f', 'latin1'), Buffer.from(text).toString('latin1'));
        return output;
      },
    };
  }

  it('replaces literal text without an earlier read', async () => {
    assert.equal(await (await editor('a.*b\naxb\n')).edit('a.*b', '$& $1'), '$& $1\naxb\n');
  });

  it('shows each place of a text that is not unique, and replaces them all on request', async () => {
    const { edit, miss } = await editor('one\nx = 1\ntwo\n\nthree\nx = 1\n');
    assert.match(await miss('x = 1'), /2 times[^]*1\tone\n2\tx = 1\n3\ttwo\n--\n5\tthree\n6\tx = 1$/);
    assert.equal(await edit('x = 1', 'y', true), 'one\ny\ntwo\n\nthree\ny\n');
  });

  it('counts matches that overlap as ambiguous', async () => {
    assert.match(await (await editor('}\n}\n}\n')).miss('}\n}'), /2 times/);
  });

  it('shows both functions when the text fits two loosely and neither exactly', async () => {
    const body = (name) =>
      `def ${name}(items):\n    total = sum(i.price for i in items)\n    return round(total, 2)\n`;
    const { miss } = await editor(`${body('net')}${FORTY}${body('gross')}`);
    const output = await miss('  total = sum(i.price for i in items)\n  return round(total,2)');
    assert.match(output, /white space differs/);
    assert.match(
      output,
      /\n1\tdef net\(items\):\n2\t {4}total[^]*\n--\n44\tdef gross\(items\):\n45\t {4}total/,
    );
  });

  it('explains the usual misses', async () => {
    const { miss } = await editor(`${FORTY}const retries = readSetting("retries");\n`);
    assert.match(await miss("readSetting('retries')"), /nearest:\n40\tline 40.\n41\tconst retries/);
    assert.match(await miss('3\tline 3.\n4\tline 4.'), /Leave out the line numbers/);
    assert.match(await miss('const tries = 3;', 'const retries = readSetting("retries");'), /there already/);
    assert.match(await miss('zebra crossing'), /Nothing in the file is close/);
    assert.match(await miss('\t\t'), /not in f/);
    assert.match(await miss(''), /old_text is empty/);
    assert.match(await miss('line 7.', 'line 7.'), /nothing changed/);
  });

  it('refuses a binary file and a missing one', async () => {
    assert.match(await (await editor(Buffer.from('a\0b'))).miss('a'), /binary/);
    const { refused } = await workspace({ 'store.ts': '' });
    assert.match(
      await refused('edit_file', { path: 'store.js', old_text: 'a', new_text: 'b' }),
      /mean store.ts/,
    );
  });

  it("gives a new line the file's CRLF, and leaves the other endings of a mixed file", async () => {
    for (const ending of ['\n', '\r\n']) {
      const { edit } = await editor('a\r\nb\r\nc\nd\r\n');
      assert.equal(await edit(`a${ending}b`, `a${ending}new${ending}b`), 'a\r\nnew\r\nb\r\nc\nd\r\n');
    }
  });

  it('keeps a byte that is not UTF-8, and never writes a replacement character', async () => {
    const { edit, miss } = await editor(Buffer.from('caf\xe9\nold\n', 'latin1'));
    assert.match(await miss('caf\ufffd', 'the \ufffd here'), /not UTF-8/);
    assert.equal(await edit('old', 'new'), 'caf\xe9\nnew\n');
  });

  it('loses no edit when agents edit one file at once', async () => {
    const { agent, inCopy } = await workspace({ f: FORTY });
    const edit = (_, n) =>
      agent(`a${n % 4}`).call('edit_file', {
        path: 'f',
        old_text: `line ${n + 1}.`,
        new_text: `done ${n + 1}.`,
      });
    await Promise.all(Array.from({ length: 40 }, edit));
    assert.equal(await inCopy('f'), FORTY.replaceAll('line', 'done'));
  });

  describe('through a link', () => {
    needsLinux();

    it('keeps the link and the mode, and does not follow a link out of the folder', async () => {
      const { call, refused, folder } = await workspace({ 'bin/run.sh': '#!/bin/sh\necho old\n' });
      const outside = scratch({ 'x.txt': 'old' });
      fs.chmodSync(path.join(folder, 'bin/run.sh'), 0o755);
      fs.symlinkSync('bin/run.sh', path.join(folder, 'run'));
      fs.symlinkSync(outside, path.join(folder, 'out'));
      const edit = { old_text: 'old', new_text: 'new' };
      const { changed } = await call('edit_file', { path: 'run', ...edit });
      assert.deepEqual(changed, [{ path: 'bin/run.sh', op: 'modified' }]);
      const { output } = await call('execute', {
        argv: ['sh', '-c', 'readlink run; stat -c %a bin/run.sh; ./run'],
      });
      assert.equal(output, 'Exit code 0\nbin/run.sh\n755\nnew');
      assert.match(await refused('edit_file', { path: 'out/x.txt', ...edit }), /outside the workspace/);
      assert.equal(read(outside, 'x.txt'), 'old');
    });
  });
});
