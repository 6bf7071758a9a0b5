import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { put, read, scratch, until } from '../../../support/scratch.ts';
import { needsSandbox } from '../../sandbox/setup.ts';
import { checksum, closeCopies, commitAll, manyFiles, message, needsPosix, tenant, writer } from './setup.ts';

describe('commands in the private copy', () => {
  needsPosix();
  afterEach(closeCopies);

  it('have their changes attributed, and apply then undo restores everything', async () => {
    const root = commitAll(scratch({ 'a.txt': 'a\n', 'b.txt': 'b\r\n', 'run.sh': '', 'same.txt': 's\n' }));
    const before = checksum(root);
    const run = await message(root);
    await run.write('a.txt', 'edited\n', 'editor');
    const line =
      'mkdir -p x/y; cat a.txt > x/y/c.txt; rm b.txt; chmod +x run.sh; touch same.txt; ln -s "$PWD/a.txt" link';
    assert.deepEqual((await run.sh(line, 'runner')).changed, [
      'created link',
      'created x/y/c.txt',
      'deleted b.txt',
      'modified run.sh',
    ]);
    assert.deepEqual(await run.list(), ['a.txt', 'link', 'run.sh', 'same.txt', 'x/', 'x/y/', 'x/y/c.txt']);
    const authors = run.review.changes().files.map(({ path, agents }) => `${path} ${agents}`);
    assert.deepEqual(authors.sort(), [
      'a.txt editor',
      'b.txt runner',
      'link runner',
      'run.sh runner',
      'x/y/c.txt runner',
    ]);
    assert.equal(checksum(root), before);
    await run.review.apply({});
    assert.equal(fs.readlinkSync(path.join(root, 'link')), 'a.txt');
    await run.review.undo();
    assert.equal(checksum(root), before);
  });

  it("are compared with the bytes that were copied, and not with the user's later ones", async () => {
    const root = scratch({ 'a.txt': '1\n2\n3\n4\n5\n' });
    const run = await message(root);
    await run.sh('true');
    put(root, { 'a.txt': 'mine\n2\n3\n4\n5\n' });
    await run.sh('echo 6 >> a.txt');
    await run.review.apply({});
    assert.equal(read(root, 'a.txt'), 'mine\n2\n3\n4\n5\n6\n');
  });

  it('make no change of build output, which can still be read and listed', async () => {
    const run = await message(scratch({ '.gitignore': 'dist\n', 'dist/real.js': 'real' }));
    const line = `mkdir -p dist __pycache__ node_modules/x app/out; echo built > dist/a.js; touch __pycache__/a.pyc node_modules/x/y
      echo out > app/.gitignore; touch app/out/a; mkfifo pipe; git init -q app`;
    assert.deepEqual((await run.sh(line)).changed, ['created app/.gitignore']);
    assert.equal(await run.read('dist/a.js'), 'built\n');
    assert.deepEqual(await run.list('dist'), ['dist/a.js']);
    assert.deepEqual(await run.list('app/out'), ['app/out/a']);
    await assert.rejects(run.read('dist/real.js'), /left out/);
  });

  it('are seen to change a file that keeps its size and its time', async () => {
    const run = await message(scratch({ 'a.txt': '00' }));
    for (let n = 10; n < 40; n += 2) {
      await run.write('a.txt', String(n));
      const { changed } = await run.copy.command(writer(), async ({ dir }) => {
        const { atime, mtime } = fs.statSync(path.join(dir, 'a.txt'));
        fs.writeFileSync(path.join(dir, 'a.txt'), String(n + 1));
        fs.utimesSync(path.join(dir, 'a.txt'), atime, mtime);
      });
      assert.deepEqual([changed.length, await run.read('a.txt')], [1, String(n + 1)]);
    }
  });

  it('can turn a folder into a file or a link and back, with nothing written through the link', async () => {
    const outside = scratch({ 'a.txt': 'outside' });
    const root = scratch({ 'one/a.txt': '1', 'two/a.txt': '2', three: '3' });
    const run = await message(root);
    const { changed } = await run.sh(
      `rm -r one two three; echo > one; ln -s '${outside}' two; mkdir three; echo > three/a`,
    );
    assert.deepEqual(changed, [
      'created one',
      'created three/a',
      'created two',
      'deleted one/a.txt',
      'deleted three',
      'deleted two/a.txt',
    ]);
    assert.deepEqual(await run.list(), ['one', 'three/', 'three/a', 'two']);
    await run.review.reject({});
    assert.deepEqual(await run.list(), ['one/', 'one/a.txt', 'three', 'two/', 'two/a.txt']);
    assert.equal((await run.sh('cat one/a.txt two/a.txt three')).output, '123');
    assert.equal(read(outside, 'a.txt'), 'outside');
  });

  it('never write to the real folder through a link that names it', async () => {
    const root = scratch({ 'a.txt': 'real\n' });
    fs.symlinkSync(path.join(root, 'a.txt'), path.join(root, 'absolute'));
    fs.symlinkSync(`../${path.basename(root)}/a.txt`, path.join(root, 'around'));
    const run = await message(root);
    assert.deepEqual((await run.sh('echo 1 >> absolute; echo 2 >> around')).changed, ['modified a.txt']);
    assert.deepEqual([await run.read('a.txt'), read(root, 'a.txt')], ['real\n1\n2\n', 'real\n']);
  });

  it("keep the user's permission bits when they rewrite a file", async () => {
    const root = scratch({ 'a.txt': 'a' });
    fs.chmodSync(path.join(root, 'a.txt'), 0o660);
    const run = await message(root);
    assert.deepEqual((await run.sh('rm a.txt; printf a > a.txt')).changed, []);
    await run.sh('rm a.txt; printf b > a.txt');
    await run.review.apply({});
    assert.equal(fs.statSync(path.join(root, 'a.txt')).mode & 0o777, 0o660);
  });

  it('do not make a private file readable to others by moving or copying it', async () => {
    const root = scratch({ 'a.conf': 'a\n', 'run.sh': 'echo\n' });
    fs.chmodSync(path.join(root, 'a.conf'), 0o600);
    fs.chmodSync(path.join(root, 'run.sh'), 0o700);
    const run = await message(root);
    await run.sh('mv a.conf b.conf; cp run.sh again.sh; umask 0; echo new > new.txt');
    await run.review.apply({});
    const modes = ['b.conf', 'again.sh', 'new.txt'].map(
      (name) => fs.statSync(path.join(root, name)).mode & 0o777,
    );
    assert.deepEqual(modes, [0o600, 0o700, 0o644]);
  });

  it('have their changes recorded even when they throw', async () => {
    const run = await message(scratch());
    const failing = run.copy.command(writer(), async ({ dir }) => {
      put(dir, { 'a.txt': 'a' });
      throw new Error('killed');
    });
    await assert.rejects(failing, /killed/);
    assert.equal(run.review.changes().files[0].path, 'a.txt');
  });

  it('are told of a file too large to review, and their other changes stand', async () => {
    const run = await message(scratch({ 'a.txt': 'a' }));
    const { changed, notes } = await run.copy.command(writer(), async ({ dir }) => {
      put(dir, { 'b.txt': 'b', program: '' });
      for (const file of ['a.txt', 'program']) fs.truncateSync(path.join(dir, file), 2 ** 32);
    });
    assert.deepEqual(changed, [{ path: 'b.txt', op: 'created' }]);
    assert.match(notes.join('\n'), /^program .* will not reach the user.\na.txt .* put back/);
    const next = await run.sh('cat a.txt; ls program; rm program');
    assert.deepEqual([next.output, next.notes, next.changed], ['aprogram\n', [], []]);
  });

  it('that write too much are discarded, and the next starts from the earlier changes', async () => {
    const run = await message(scratch({ 'a.txt': 'a' }), { maxMb: 1 });
    await run.write('b.txt', 'b');
    await assert.rejects(run.sh('rm a.txt; head -c 2000000 /dev/zero > big'), /too much to review/);
    assert.equal((await run.sh('cat *')).output, 'ab');
  });

  it('take turns with writes, so that four agents lose no edit', async () => {
    const run = await message(scratch({ 'log.txt': '' }));
    const append = (agent, text) =>
      run.copy.command(writer(agent), async ({ dir }) => {
        const old = await fs.promises.readFile(path.join(dir, 'log.txt'), 'utf8');
        await fs.promises.writeFile(path.join(dir, 'log.txt'), old + text);
      });
    await Promise.all(
      ['a', 'b', 'c', 'd'].map(async (agent) => {
        for (let n = 0; n < 15; n++)
          await (n % 2 ? append(agent, `${agent}${n}\n`) : run.edit('log.txt', /$/, `${agent}${n}\n`, agent));
      }),
    );
    assert.equal(new Set((await run.read('log.txt')).trim().split('\n')).size, 60);
  });

  it('hold up no read, and a write that is stopped while it waits never happens', async () => {
    const run = await message(scratch({ 'a.txt': 'whole' }));
    let finish;
    const command = run.copy.command(writer(), ({ dir }) => {
      put(dir, { 'a.txt': 'half' });
      return new Promise((resolve) => (finish = resolve));
    });
    await until(() => finish);
    assert.equal(await run.read('a.txt'), 'whole');
    const stop = new AbortController();
    const stopped = run.copy.update('b.txt', writer('b', stop.signal), () => Buffer.from('b'));
    const later = run.edit('a.txt', /$/, ' and more');
    stop.abort();
    await assert.rejects(stopped, { name: 'AbortError' });
    finish();
    await Promise.all([command, later]);
    assert.deepEqual([await run.read('a.txt'), await run.read('b.txt')], ['half and more', null]);
  });

  it('join a fill that is under way, which shows its progress', async () => {
    const run = await message(scratch(manyFiles(300)));
    run.copy.prefill(writer().signal);
    assert.deepEqual(
      (await Promise.all([run.files(), run.files()])).map((files) => files.length),
      [300, 300],
    );
    assert.deepEqual(run.events[0], { kind: 'copy_progress', done: 0, total: 320 });
    assert.deepEqual(
      run.events.filter(({ kind }) => kind === 'copy_ready').map(({ files }) => files),
      [300],
    );
  });

  it('stop waiting when the fill is cancelled, and the next message finishes it', async () => {
    const root = scratch(manyFiles(3000));
    const { message } = tenant();
    const stop = new AbortController();
    const kinds = new Set();
    const first = await message(root, { emit: (kind) => (kinds.add(kind), stop.abort()) });
    first.copy.prefill(stop.signal);
    await assert.rejects(first.copy.command(writer('a', stop.signal), assert.fail), { name: 'AbortError' });
    await first.close();
    assert.deepEqual([...kinds], ['copy_progress']);
    assert.equal((await (await message(root)).files()).length, 3000);
  });

  describe('in the sandbox', () => {
    needsSandbox();

    it('leave the real file unchanged when they are given its path, and cannot reach the base pack', async () => {
      const root = scratch({ 'a.txt': 'real\n' });
      const { message, workDir } = tenant();
      const run = await message(root);
      await run.write(path.join(root, 'a.txt'), 'edited\n');
      await run.sandboxed(`echo written > '${root}/a.txt'`);
      assert.equal(read(root, 'a.txt'), 'real\n');
      const pack = path.join(workDir, '.state/s1/pack');
      assert.ok(fs.existsSync(pack));
      assert.equal((await run.sandboxed(`test -e '${pack}'`)).code, 1);
    });
  });
});
