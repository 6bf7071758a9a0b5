import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { put, read, scratch } from '../../../support/scratch.ts';
import { checksum, closeCopies, commitAll, manyFiles, message, needsPosix, tenant, writer } from './setup.ts';

const forty = Array.from({ length: 40 }, (_, n) => `line ${n + 1}\n`).join('');

describe('file tools in the private copy', () => {
  needsPosix();
  afterEach(closeCopies);

  it('see uncommitted and untracked work, and change one line alone', async () => {
    const root = commitAll(scratch({ 'a.txt': forty }));
    put(root, { 'a.txt': forty.replace('line 2\n', 'mine\n'), 'new.txt': 'untracked\n' });
    const before = checksum(root);
    const run = await message(root);
    assert.match(await run.read('a.txt'), /^line 1\nmine\n/);
    assert.equal(await run.read('new.txt'), 'untracked\n');
    assert.deepEqual(await run.edit('a.txt', 'line 35', 'theirs'), { path: 'a.txt', op: 'modified' });
    assert.deepEqual(
      run.review
        .patch()
        .toString()
        .match(/^[+-]\w.*/gm),
      ['-line 35', '+theirs'],
    );
    assert.equal(checksum(root), before);
  });

  it('copy nothing to read, list, search, write and apply', async () => {
    const root = scratch(manyFiles(50));
    const { message, workDir } = tenant();
    const run = await message(root, { workerFile: 'no worker may start' });
    await run.copy.outline();
    await run.read('d1/f1.txt');
    await run.write('d1/new.txt', 'new\n');
    assert.equal((await run.list()).length, 71);
    assert.deepEqual(await run.search('new'), ['d1/new.txt:new']);
    await run.close();
    await run.review.apply({});
    assert.equal(read(root, 'd1/new.txt'), 'new\n');
    assert.deepEqual(run.events, []);
    assert.deepEqual(fs.readdirSync(workDir, { recursive: true }), ['.search']);
  });

  it('keep one version of a touched file while the user saves another, and merge on accept', async () => {
    const root = scratch({ 'a.txt': forty, 'b.txt': 'b\n' });
    const run = await message(root);
    await run.read('a.txt');
    await run.read('b.txt');
    put(root, { 'a.txt': forty.replace('line 2\n', 'mine\n') });
    fs.rmSync(path.join(root, 'b.txt'));
    assert.equal(await run.read('a.txt'), forty);
    assert.deepEqual(await run.search('^(mine|line 2|b)$'), ['a.txt:line 2', 'b.txt:b']);
    assert.deepEqual(await run.search('b', 'b.txt'), ['b.txt:b']);
    assert.equal((await run.sh('cat a.txt b.txt')).output, `${forty}b\n`);
    await run.edit('a.txt', 'line 35', 'theirs');
    await run.review.apply({});
    assert.equal(read(root, 'a.txt'), forty.replace('line 2\n', 'mine\n').replace('line 35', 'theirs'));
  });

  it('see unsaved buffers, as commands do, unless the file is left out', async () => {
    const root = scratch({ 'a.txt': '1\n2\n', '.env': 'A=1\n' });
    const buffers = {
      'a.txt': '1\n2\ntyped\n',
      'sub/b.txt': 'typed\n',
      '.env': 'typed\n',
      'new.key': 'typed\n',
    };
    const run = await message(root, { buffers });
    assert.equal(await run.read('a.txt'), '1\n2\ntyped\n');
    assert.deepEqual(await run.list(), ['a.txt', 'sub/', 'sub/b.txt']);
    assert.deepEqual(await run.search('typed'), ['a.txt:typed', 'sub/b.txt:typed']);
    for (const file of ['.env', 'new.key']) await assert.rejects(run.read(file), /left out/);
    const { output, changed } = await run.sh('grep -rl typed . | sort');
    assert.deepEqual([output, changed], ['./a.txt\n./sub/b.txt\n', []]);
  });

  it('follow a review decision made during the run', async () => {
    const root = scratch({ 'a.txt': 'old\n' });
    const run = await message(root);
    await run.write('a.txt', 'new\n');
    await run.sh('echo made > b.txt');
    await run.review.reject({});
    assert.deepEqual([await run.read('a.txt'), await run.read('b.txt')], ['old\n', null]);
    assert.deepEqual(await run.search('.'), ['a.txt:old']);
    const { output, changed } = await run.sh('ls; cat a.txt');
    assert.deepEqual([output, changed], ['a.txt\nold\n', []]);
  });

  it("take the user's own path, under any of its names, for the file in the copy", async () => {
    const root = scratch({ 'src/a.ts': 'real\n' });
    const alias = path.join(scratch(), 'alias');
    fs.symlinkSync(root, alias);
    const run = await message(root);
    assert.equal((await run.write(path.join(root, 'src/a.ts'), 'edited\n')).path, 'src/a.ts');
    const { place, output } = await run.sh('pwd; echo "at file://$PWD/src/a.ts and $PWD/src"');
    for (const at of [root, alias, place.dir])
      assert.equal(await run.read(path.join(at, 'src/a.ts')), 'edited\n');
    assert.equal(run.copy.relativize(output), '.\nat src/a.ts and src\n');
    assert.equal(read(root, 'src/a.ts'), 'real\n');
  });

  it('edit through a link inside, and keep the link and the mode', async () => {
    const root = scratch({ 'bin/run.sh': 'echo old\n' });
    fs.chmodSync(path.join(root, 'bin/run.sh'), 0o755);
    fs.symlinkSync('bin/run.sh', path.join(root, 'run'));
    fs.symlinkSync(path.join(root, 'bin'), path.join(root, 'tools'));
    const run = await message(root);
    assert.equal((await run.edit('run', 'old', 'new')).path, 'bin/run.sh');
    assert.equal((await run.sh('./run; tools/run.sh')).output, 'new\nnew\n');
    await run.review.apply({});
    assert.equal(fs.readlinkSync(path.join(root, 'run')), 'bin/run.sh');
    assert.equal(fs.statSync(path.join(root, 'bin/run.sh')).mode & 0o777, 0o755);
  });

  it('follow no link that leaves the folder, or that leads to a secret or into .git', async () => {
    const outside = scratch({ 'x.txt': 'outside\n' });
    const root = commitAll(scratch({ 'a.txt': '' }));
    put(root, { '.env': 'outside\n' });
    const links = {
      out: outside,
      up: path.relative(root, `${outside}/x.txt`),
      env: '.env',
      head: '.git/HEAD',
      loop: 'loop',
    };
    for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, path.join(root, name));
    const run = await message(root);
    await run.sh(`ln -s '${outside}' planted`);
    for (const file of ['out/x.txt', 'out/new.txt', 'up', 'planted/x.txt', '../x', `${outside}/x.txt`]) {
      await assert.rejects(run.read(file), /outside the workspace/, file);
      await assert.rejects(run.write(file, 'x'), /outside the workspace/, file);
    }
    await assert.rejects(run.list('out'), /the link out leads out/);
    await assert.rejects(run.read('env'), /\.env was left out/);
    await assert.rejects(run.write('head', ''), /git's own data/);
    await assert.rejects(run.read('loop'), /loop of links/);
    assert.deepEqual(await run.search('outside'), []);
    assert.deepEqual(await run.files(), ['a.txt', 'env', 'head', 'loop', 'planted']);
    assert.deepEqual(fs.readdirSync(outside), ['x.txt']);
  });

  it('name the mistake in a path that is a folder, is under a file, or is missing', async () => {
    const run = await message(scratch({ 'src/a.ts': '' }));
    await run.write('new/b.ts', '');
    for (const folder of ['.', 'src', 'new']) {
      await assert.rejects(run.read(folder), /is a folder/);
      await assert.rejects(run.write(folder, 'x'), /is a folder/);
    }
    for (const file of ['src/a.ts/c', 'new/b.ts/c']) await assert.rejects(run.write(file, 'x'), /is a file/);
    await assert.rejects(run.list('nope'), { code: 'not_found' });
    await assert.rejects(run.search('x', 'nope'), { code: 'not_found' });
    assert.equal(await run.read('nope/c.ts'), null);
  });

  it('record nothing when the bytes stay the same or the change throws', async () => {
    const run = await message(scratch({ 'a.txt': 'a' }));
    assert.equal(await run.write('a.txt', 'a'), null);
    await assert.rejects(
      run.copy.update('a.txt', writer(), () => assert.fail('no match')),
      /no match/,
    );
    assert.deepEqual(run.review.changes().files, []);
  });

  it('list the upper levels whole when a listing is cut short', async () => {
    const run = await message(scratch({ ...manyFiles(100), 'z.txt': '' }));
    const { entries, truncated } = await run.copy.list('.', 2, 30);
    assert.ok(truncated && entries.length === 30 && entries.includes('z.txt') && entries.includes('d9/'));
    assert.equal((await run.copy.list('.', 1, 21)).truncated, false);
  });

  it('give an outline that is short in any folder, and in which a name stays on its line', async () => {
    const small = await message(
      scratch({ 'src/a.ts': '', 'src/lib/b.ts': '', 'a\nb': '', '.env': '', 'node_modules/x/y': '' }),
    );
    assert.equal(await small.copy.outline(), '"a\\nb"\nsrc/ lib/, a.ts');
    const wide = Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`a-long-folder-name-${n}/f`, '']));
    assert.ok((await (await message(scratch(wide))).copy.outline()).length < 2010);
    assert.equal(await (await message(scratch())).copy.outline(), '(empty)');
  });
});
