import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { removeCopy } from '../../../../src/runtime/workspace/copy/open-copy.ts';
import { startWorker } from '../../../../src/runtime/workspace/copy/worker-client.ts';
import { put, read, scratch, until } from '../../../support/scratch.ts';
import { closeCopies, commitAll, needsPosix, tenant, WORKER } from './setup.ts';

const copiesIn = (workDir) =>
  fs
    .readdirSync(workDir)
    .filter((name) => !name.startsWith('.'))
    .sort();

/** One whole message that runs one command. */
async function once({ message }, root, line, options?) {
  const run = await message(root, options);
  const result = await run.sh(line);
  await run.close();
  return { ...result, review: run.review };
}

/** Stays the same for as long as the file is not written again. */
const identity = ({ place }, file) => fs.statSync(path.join(place.dir, file), { bigint: true }).ctimeNs;

describe('warm copies', () => {
  needsPosix();
  afterEach(closeCopies);

  it("take in the user's edits when a new thread takes them up", async () => {
    const { message } = tenant();
    const root = scratch({
      'edited.txt': 'old\n',
      'gone.txt': 'gone\n',
      'ignored.txt': 'x\n',
      'same.txt': 'same\n',
    });
    // Only a file that is older than a tick of the clock is known by its stamp.
    await until(() => Date.now() - fs.statSync(path.join(root, 'same.txt')).ctimeMs > 100);
    const first = await message(root);
    await first.sh('true');
    await first.close();
    put(root, { 'edited.txt': 'new\n', '.gitignore': 'ignored.txt\n' });
    fs.rmSync(path.join(root, 'gone.txt'));
    const spare = startWorker(WORKER, () => {});
    const second = await message(root);
    const { output, changed } = await second.sh('cat *.txt').finally(spare.end);
    assert.deepEqual([output, changed, second.ready().files], ['new\nsame\n', [], 3]);
  });

  it("take in the user's edits on the next message, and keep pending changes and build output", async () => {
    const root = scratch({
      '.gitignore': 'out\n',
      'a.txt': '1\n2\n3\n4\n',
      'gone.txt': '',
      'same.txt': '',
      'size.txt': 'a',
    });
    const home = tenant();
    const first = await once(
      home,
      root,
      'echo 5 >> a.txt; mkdir -p out app/out; echo 1 > out/a; echo 2 > app/out/a',
    );
    const untouched = identity(first, 'same.txt');
    put(root, { 'a.txt': 'mine\n2\n3\n4\n', 'new.txt': '', 'size.txt': 'b' });
    fs.rmSync(path.join(root, 'gone.txt'));
    const second = await once(home, root, 'echo *.txt; cat a.txt size.txt out/a app/out/a');
    assert.equal(second.output, 'a.txt new.txt same.txt size.txt\nmine\n2\n3\n4\n5\nb1\n2\n');
    assert.deepEqual([second.changed, identity(second, 'same.txt')], [[], untouched]);
  });

  it("get the user's text where it clashes with a pending change, or the change was rejected", async () => {
    const root = scratch({ 'a.txt': 'old\n', 'b.txt': 'old\n' });
    const home = tenant();
    const { review } = await once(home, root, 'echo new | tee a.txt b.txt c.txt');
    await review.reject({ paths: ['b.txt', 'c.txt'] });
    put(root, { 'a.txt': 'mine\n' });
    assert.equal((await once(home, root, 'cat *')).output, 'mine\nold\n');
  });

  it("get the user's files where those now stand in the way of a pending one", async () => {
    const root = scratch();
    const home = tenant();
    await once(home, root, 'mkdir a; echo agent | tee a/x b');
    put(root, { a: 'mine\n', 'b/x': 'mine\n' });
    const { output, changed, review } = await once(home, root, 'cat a b/x');
    assert.deepEqual([output, changed, review.changes().files.length], ['mine\nmine\n', [], 2]);
  });

  it('go to the next session with nothing of the last one in them', async () => {
    const root = commitAll(
      scratch({ '.gitignore': 'out\n', 'a.txt': 'a\n', 'b.txt': 'b\n', 'same.txt': '' }),
    );
    put(root, { 'node_modules/x/index.js': 'x\n', 'node_modules/y/index.js': 'y\n' });
    const home = tenant();
    const first = await once(
      home,
      root,
      `mkdir out empty node_modules/z; rm -r b.txt node_modules/y
       echo trace | tee a.txt new.txt out/a .env node_modules/x/index.js node_modules/z/a ../.state/s1/scratch/a "$(printf 'n\\377')"
       git add -A; git commit -qm trace; chmod a-w out`,
    );
    const untouched = identity(first, 'same.txt');
    const second = await once(
      home,
      root,
      'ls -A . node_modules | xargs; cat ?.txt node_modules/*/*; git log --all --format=%s',
      { session: 's2' },
    );
    assert.equal(
      second.output,
      '.: .git .gitignore a.txt b.txt node_modules same.txt node_modules: x y\na\nb\nx\ny\nFirst\n',
    );
    assert.equal(identity(second, 'same.txt'), untouched);
    const kept = fs
      .readdirSync(home.workDir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile());
    assert.deepEqual(
      kept.filter((entry) => read(entry.parentPath, entry.name).includes('trace')),
      [],
    );
    assert.deepEqual(copiesIn(home.workDir), ['s2']);
    assert.equal((await once(home, root, 'cat a.txt new.txt')).output, 'trace\ntrace\n');
  });

  it('drop a file once it is no longer included', async () => {
    const root = scratch({ '.env': 'dummy' });
    const home = tenant();
    assert.equal((await once(home, root, 'ls -A', { include: ['.env'] })).output, '.env\n');
    assert.equal((await once(home, root, 'ls -A')).output, '');
  });

  it('are repaired when something altered them while idle, and blame no agent for it', async () => {
    const root = scratch({ 'a.txt': 'a', 'd/b.txt': 'b' });
    const outside = scratch({ 'b.txt': 'outside' });
    const home = tenant();
    const { dir } = (await once(home, root, 'true')).place;
    put(dir, { 'a.txt': 'x', 'stray.txt': 'x' });
    fs.rmSync(path.join(dir, 'd'), { recursive: true });
    fs.symlinkSync(outside, path.join(dir, 'd'));
    const { output, changed } = await once(home, root, 'cat *.txt d/*');
    assert.deepEqual([output, changed, read(outside, 'b.txt')], ['ab', [], 'outside']);
    fs.writeFileSync(path.join(home.workDir, '.state/s1/manifest'), 'damaged');
    assert.equal((await once(home, root, 'cat *.txt d/*')).output, 'ab');
  });

  it('are never taken from a live process, and only one of several gets an idle one', async () => {
    const root = scratch({ 'a.txt': '' });
    const home = tenant();
    await once(home, root, 'echo idle > a.txt', { session: 'idle' });
    const runs = await Promise.all(
      ['x', 'y', 'z'].map((session) => tenant(home.plntHome).message(root, { session })),
    );
    await Promise.all(runs.map((run, n) => run.sh(`echo ${n} >> a.txt`)));
    await once(home, root, 'true', { session: 'late' });
    assert.deepEqual(await Promise.all(runs.map(async (run) => (await run.sh('cat a.txt')).output)), [
      '0\n',
      '1\n',
      '2\n',
    ]);
    assert.deepEqual(copiesIn(home.workDir), ['late', 'x', 'y', 'z']);
  });

  it('are rebuilt or cleared away when their process died', async () => {
    const root = scratch({ 'a.txt': 'a' });
    const dead = tenant();
    for (const session of ['s1', 'other'])
      put((await (await dead.message(root, { session })).sh('true')).place.dir, { 'a.txt': 'half' });
    dead.owner.close();
    const home = tenant(dead.plntHome);
    assert.equal((await once(home, root, 'cat a.txt')).output, 'a');
    assert.deepEqual(copiesIn(home.workDir), ['s1']);
  });

  it('are bounded in number and in size, the least recently used going first', async () => {
    const home = tenant();
    for (const session of 'abcde') await once(home, scratch({ 'a.txt': '' }), 'true', { session });
    assert.deepEqual(copiesIn(home.workDir), ['b', 'c', 'd', 'e']);
    await once(home, scratch({ '.gitignore': 'out' }), 'head -c 4000000 /dev/zero > out', {
      session: 'f',
      maxMb: 1,
    });
    assert.deepEqual(copiesIn(home.workDir), ['b', 'c', 'd', 'e']);
    assert.deepEqual(fs.readdirSync(path.join(home.workDir, '.trash')), []);
  });

  it('are removed whole, read-only folders too, without following links', async () => {
    const outside = scratch({ 'keep.txt': 'kept' });
    const home = tenant();
    await once(
      home,
      scratch({ '.gitignore': 'out' }),
      `mkdir -p out/a; ln -s '${outside}' out/a/link; ln -s '${outside}' link; chmod 500 out/a out`,
    );
    await removeCopy(home.workDir, 's1', home.owner);
    await removeCopy(home.workDir, 'never-copied', home.owner);
    assert.deepEqual(fs.readdirSync(home.workDir, { recursive: true }).sort(), ['.state', '.trash']);
    assert.equal(read(outside, 'keep.txt'), 'kept');
  });

  it('always hold what file tools show, whatever the user, agents, reviews and sessions did', async function () {
    this.timeout(300_000);
    const file = fc.constantFrom('a', 'b', 'd', 'd/a', 'd/b', 'd/e', 'd/e/a');
    const action = fc.constantFrom(
      'save',
      'delete',
      'write',
      'command',
      'command',
      'rm',
      'accept',
      'reject',
      'message',
      'session',
    );
    const steps = fc.array(fc.tuple(action, file), { minLength: 14, maxLength: 20 });
    await fc.assert(
      fc.asyncProperty(steps, async (steps) => {
        const root = scratch({ a: 'a\n', 'd/a': 'da\n', 'd/e/a': 'dea\n' });
        const { message } = tenant();
        let session = 's0';
        let run = await message(root, { session });
        for (const [n, [action, file]] of steps.entries()) {
          const next = ['save', 'delete', 'message', 'session'].includes(action);
          if (next) await run.close();
          try {
            if (action === 'save') put(root, { [file]: `user ${n}\n` });
            if (action === 'delete') fs.rmSync(path.join(root, file), { recursive: true, force: true });
            if (action === 'write') await run.write(file, `tool ${n}\n`);
          } catch (error) {
            assert.match(error.message, /is a (file|folder)|EISDIR|ENOTDIR|EEXIST/);
          }
          if (action === 'command')
            await run.sh(`rm -rf ${file}; mkdir -p $(dirname ${file}); echo command ${n} > ${file}`);
          if (action === 'rm') await run.sh(`rm -rf ${file}`);
          if (action === 'accept') await run.review.apply({});
          if (action === 'reject') await run.review.reject({});
          if (action === 'session') session = `s${n + 1}`;
          if (next) run = await message(root, { session });
          if (next && n % 2) continue;
          const { output, changed } = await run.sh('grep -r . . | cut -c3- | sort');
          const listed = (await run.list()).filter((entry) => !entry.endsWith('/'));
          const shown = await Promise.all(listed.map(async (entry) => `${entry}:${await run.read(entry)}`));
          assert.deepEqual([output, changed], [shown.sort().join(''), []]);
          assert.equal((await run.search('.')).map((hit) => `${hit}\n`).join(''), output);
        }
        await run.close();
      }),
      { seed: 1, numRuns: Number(process.env.RUNS ?? 4), endOnFailure: true },
    );
  });
});
