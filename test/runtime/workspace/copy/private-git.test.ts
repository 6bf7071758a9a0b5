import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { put, read, scratch } from '../../../support/scratch.ts';
import { needsSandbox } from '../../sandbox/setup.ts';
import { checksum, closeCopies, commitAll, git, message, needsPosix, tenant } from './setup.ts';

const FILES = { 'a.txt': 'a\n', 'b.txt': 'b\n', '.env': 'tracked\n' };
const inside = (folder) =>
  Object.fromEntries(Object.entries(FILES).map(([name, text]) => [`${folder}/${name}`, text]));

/** Each makes a workspace of FILES under `base`, and gives its root. */
const LAYOUTS = {
  'a repository'(base) {
    put(base, FILES);
    return commitAll(base);
  },
  'a packed repository with SHA-256 names and a compressed index'(base) {
    put(base, FILES);
    commitAll(base, 'First', '--object-format=sha256');
    git(base, 'gc', '-q');
    git(base, 'update-index', '--index-version', '4');
    return base;
  },
  'a linked worktree'(base) {
    put(base, inside('main'));
    git(commitAll(path.join(base, 'main')), 'worktree', 'add', '-q', '../linked');
    return path.join(base, 'linked');
  },
  'a submodule'(base) {
    put(base, { ...inside('library'), 'app/x': '' });
    git(
      commitAll(path.join(base, 'app')),
      'submodule',
      '-q',
      'add',
      commitAll(path.join(base, 'library')),
      'sub',
    );
    return path.join(base, 'app/sub');
  },
  'a subfolder of a repository'(base) {
    put(base, { ...inside('packages/app'), 'packages/other/x': 'x', README: 'x' });
    return path.join(commitAll(base), 'packages/app');
  },
  'a clone that borrows its objects'(base) {
    put(base, inside('origin'));
    git(base, 'clone', '-q', '--shared', commitAll(path.join(base, 'origin')), 'clone');
    return path.join(base, 'clone');
  },
};

describe('git in the private copy', () => {
  needsPosix();
  afterEach(closeCopies);

  for (const how of ['sh', 'sandboxed']) {
    describe(how === 'sh' ? 'with no sandbox' : 'in the sandbox', () => {
      if (how === 'sandboxed') needsSandbox();
      for (const [name, make] of Object.entries(LAYOUTS)) {
        it(`shows status, diff and log, and commits privately, in ${name}`, async () => {
          const base = scratch();
          const root = make(base);
          put(root, { 'b.txt': 'staged\n', 'new.txt': '' });
          git(root, 'add', 'b.txt');
          const before = checksum(base);
          const run = await message(root);
          await run.write('a.txt', 'A\n');
          const output = async (line) => (await run[how](line)).output;
          assert.equal(
            await output('git status -sb | cut -d. -f1'),
            `## ${git(root, 'branch', '--show-current')} M a\nM  b\n?? new\n`,
          );
          assert.equal(await output('git diff | tail -2'), '-a\n+A\n');
          const commit = await run[how](
            'git add -A && git commit -qm Second && git log --format=%s && git status -s',
          );
          assert.deepEqual([commit.output, commit.changed], ['Second\nFirst\n', []]);
          assert.equal(
            await output('git show --name-only --format= | xargs -n1 basename'),
            'a.txt\nb.txt\nnew.txt\n',
          );
          assert.equal(checksum(base), before);
        });
      }
    });
  }

  it('works inside a submodule that the folder holds', async () => {
    const base = scratch();
    const root = path.dirname(LAYOUTS['a submodule'](base));
    git(root, 'commit', '-qm', 'Add sub');
    const before = checksum(base);
    const run = await message(root);
    assert.equal((await run.sh('git status -s')).output, '');
    await run.write('sub/a.txt', 'edited\n');
    assert.equal(
      (
        await run.sh(
          'git -C sub commit -qam Inner; git commit -qam Outer; git status -s; git -C sub log --format=%s',
        )
      ).output,
      'Inner\nFirst\n',
    );
    assert.deepEqual(
      run.review.changes().files.map((file) => file.path),
      ['sub/a.txt'],
    );
    assert.equal(checksum(base), before);
  });

  it("follows the user's commits on the next message", async () => {
    const root = LAYOUTS['a subfolder of a repository'](scratch());
    const { message } = tenant();
    const first = await message(root);
    await first.sh('echo agent > a.txt; git commit -qam Private; touch ../stray');
    await first.close();
    put(root, { 'b.txt': 'user\n' });
    git(root, 'commit', '-qam', 'Second');
    assert.equal(
      (await (await message(root)).sh('git log --format=%s; git status -s')).output,
      'Second\nFirst\n M a.txt\n',
    );
  });

  it("runs no program that the folder's config names, and passes on no remote", async () => {
    const root = commitAll(scratch({ 'a.txt': 'a\n', '.gitattributes': '* filter=f diff=f\n' }));
    const ran = path.join(scratch(), 'ran');
    const hook = path.join(root, '.git/hooks/pre-commit');
    put(root, { '.git/hooks/pre-commit': `#!/bin/sh\ntouch '${ran}'\n` });
    fs.chmodSync(hook, 0o755);
    for (const key of [
      'core.fsmonitor',
      'core.pager',
      'filter.f.clean',
      'diff.f.textconv',
      'remote.origin.url',
    ])
      git(root, 'config', key, hook);
    const run = await message(root);
    const { code, output } = await run.sh(
      'echo b > a.txt; git diff > /dev/null; git commit -qam Second && git remote',
    );
    assert.deepEqual([code, output, fs.existsSync(ran)], [0, '', false]);
  });

  it('gives no history when it is withheld, or belongs to a repository above', async () => {
    const base = scratch();
    const subfolder = LAYOUTS['a subfolder of a repository'](base);
    for (const [root, history, expected] of [
      [base, false, false],
      [subfolder, 'own', false],
      [base, 'own', true],
    ]) {
      const { place } = await (await message(root, { history })).sh('true');
      assert.equal(place.top, place.dir);
      assert.deepEqual(
        [fs.existsSync(path.join(place.top, '.git')), place.readable.length > 0],
        [expected, expected],
      );
    }
  });

  it('borrows only folders that hold git objects', async () => {
    const root = commitAll(scratch({ 'a.txt': '' }));
    put(root, { '.git/objects/info/alternates': `${scratch({ 'private.txt': '' })}\n` });
    assert.deepEqual((await (await message(root)).sh('true')).place.readable, [
      path.join(root, '.git/objects'),
    ]);
  });

  it('discards a command that swaps the subfolder for a link', async () => {
    const root = LAYOUTS['a subfolder of a repository'](scratch());
    const outside = scratch({ 'x.txt': 'outside' });
    const run = await message(root);
    await assert.rejects(run.sh(`cd ..; rm -r app; ln -s '${outside}' app`), /replaced the workspace folder/);
    assert.equal(await run.read('x.txt'), null);
    assert.equal((await run.sh('cat *.txt')).output, 'a\nb\n');
    assert.equal(read(outside, 'x.txt'), 'outside');
  });

  it('needs no git for the rest, in a plain folder, a new repository or a damaged one', async () => {
    const empty = scratch({ 'a.txt': 'a' });
    git(empty, 'init', '-q');
    const damaged = commitAll(scratch({ 'a.txt': 'a', '.gitignore': '*.log' }));
    put(damaged, { 'x.log': '' });
    fs.truncateSync(path.join(damaged, '.git/index'), 30);
    for (const root of [
      scratch({ 'a.txt': 'a' }),
      scratch({ 'a.txt': 'a', '.git': 'gitdir: gone' }),
      empty,
      damaged,
    ]) {
      const run = await message(root, { env: { PATH: '' } });
      assert.deepEqual((await run.sh('echo b >> a.txt')).changed, ['modified a.txt']);
    }
  });
});
