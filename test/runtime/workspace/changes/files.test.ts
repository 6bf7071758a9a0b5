import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { saveWeave } from '../../../../src/runtime/workspace/changes/pending.ts';
import { versionOf, weaveOf } from '../../../../src/runtime/workspace/changes/weave.ts';
import { scratch } from '../../../support/scratch.ts';
import { EVERY_KIND_APPLIED, everyKind, file, numbered, project, snapshot, withReplaced } from './fixture.ts';

const text = (changed) => numbered(20, changed);

describe('changes to whole files', () => {
  it('lists every kind of change', async () => {
    const listed = (await (await everyKind()).files()).map(({ path, status, kind, from, mode, hunks }) =>
      [path, status, kind, hunks.length, from, mode?.after].filter(Boolean).join(' '),
    );
    assert.deepEqual(listed, [
      'README.md renamed text 1 readme.md',
      'becomes-file added text 1',
      'becomes-file/inner.txt deleted text 1',
      'becomes-folder deleted text 1',
      'becomes-folder/child.txt added text 1',
      'becomes-link modified link 1 120000',
      'current modified link 1',
      'edited.txt modified text 2',
      'empty added text 1',
      'gone/only.txt deleted text 1',
      'image.bin modified binary 1',
      'new/deep/name.txt renamed text 1 old name.txt',
      'run.sh modified text 1 100755',
    ]);
  });

  it('applies and undoes every kind of change, again and again', async () => {
    const p = await everyKind();
    const [before, pending] = [snapshot(p.root), await p.files()];
    for (let round = 0; round < 2; round++) {
      assert.deepEqual((await p.apply()).conflicts, []);
      assert.deepEqual([snapshot(p.root), await p.files()], [EVERY_KIND_APPLIED, []]);
      assert.deepEqual((await p.undo()).conflicts, []);
      assert.deepEqual([snapshot(p.root), await p.files()], [before, pending]);
    }
  });

  it('keeps the link to an edited file, and the mode that the user gave it', async () => {
    const p = project({ 'bin/run.sh': 'old\n' });
    fs.symlinkSync('bin/run.sh', p.at('run'));
    await p.write('a', 'bin/run.sh', 'new\n');
    fs.chmodSync(p.at('bin/run.sh'), 0o755);
    await p.apply();
    assert.deepEqual(snapshot(p.root), { bin: 'folder', 'bin/run.sh': '755 new\n', run: '-> bin/run.sh' });
  });

  it('decides a change of mode apart from the lines', async () => {
    const p = project({ f: 'old\n' });
    await p.write('a', 'f', file('new\n', 0o755));
    const [mode, lines] = await p.ids();
    await p.apply({ hunks: [mode] });
    assert.deepEqual([snapshot(p.root), await p.ids()], [{ f: '755 old\n' }, [lines]]);
  });

  it("carries the user's edit through a rename, before and after a refresh", async () => {
    const p = project({ old: text() });
    await p.move('a', 'old', 'new', text({ 18: 'agent' }));
    p.save('old', text({ 2: 'user' }));
    assert.deepEqual(await p.refresh(), []);
    assert.deepEqual([await p.seen('old'), await p.seen('new')], [null, text({ 2: 'user', 18: 'agent' })]);
    p.save('old', text({ 2: 'user', 9: 'more' }));
    await p.apply({ paths: ['old'] });
    assert.deepEqual(snapshot(p.root), { new: `644 ${text({ 2: 'user', 9: 'more', 18: 'agent' })}` });
  });

  it('leaves both paths of a clashing rename alone until it is resolved', async () => {
    const p = project({ old: text() });
    await p.move('a', 'old', 'new', text({ 2: 'agent' }));
    p.save('old', text({ 2: 'user' }));
    assert.equal((await p.apply()).conflicts.length, 1);
    const { before, after } = await p.sides('new');
    assert.deepEqual(
      [before, after, fs.readdirSync(p.root)],
      [text({ 2: 'user' }), text({ 2: 'agent' }), ['old']],
    );
    await (await p.review()).resolveConflict({ path: 'new', before, text: text({ 2: 'both' }) });
    assert.deepEqual(snapshot(p.root), { new: `644 ${text({ 2: 'both' })}` });
  });

  it('keeps the old path if the new one cannot be written', async () => {
    const p = project({ old: text() });
    await p.move('a', 'old', 'sub/new');
    const [before, pending, { openSync }] = [snapshot(p.root), await p.files(), fs];
    const full = (name, flags, mode) => {
      if (flags === 'wx' && name.includes('/sub/')) throw new Error('no space left');
      return openSync(name, flags, mode);
    };
    const result = await withReplaced(fs, { openSync: full }, p.apply);
    assert.deepEqual(result.conflicts, [{ path: 'sub/new', reason: 'no space left' }]);
    assert.deepEqual([snapshot(p.root), await p.files()], [before, pending]);
  });

  it('renames by letter case alone where the file system ignores case', async () => {
    const p = project({ 'readme.md': 'text\n' });
    p.changeSet.record('readme.md', file('text\n'), null, 'a');
    p.changeSet.record('README.md', null, file('text\n'), 'a');
    const fold = (name) => {
      const found = fs
        .readdirSync(p.root)
        .find((each) => p.at(each).toLowerCase() === String(name).toLowerCase());
      return found ? p.at(found) : name;
    };
    const folding = Object.fromEntries(
      ['lstatSync', 'readFileSync', 'unlinkSync'].map((call) => {
        const real = fs[call];
        return [call, (name, ...rest) => real(fold(name), ...rest)];
      }),
    );
    await withReplaced(fs, folding, p.apply);
    assert.deepEqual(snapshot(p.root), { 'README.md': '644 text\n' });
    await withReplaced(fs, folding, p.undo);
    assert.deepEqual(snapshot(p.root), { 'readme.md': '644 text\n' });
  });

  it('overwrites nothing that the user changed, deleted or created too', async () => {
    const p = project({ deleted: 'one\n', edited: 'two\n', bin: '\0' });
    await p.write('a', 'deleted', null);
    for (const name of ['edited', 'created', 'bin'])
      await p.write('a', name, name === 'bin' ? '\0a' : 'agent\n');
    for (const name of ['deleted', 'created', 'bin']) p.save(name, name === 'bin' ? '\0u' : 'user\n');
    fs.rmSync(p.at('edited'));
    const before = snapshot(p.root);
    assert.deepEqual((await p.apply()).conflicts, [
      { path: 'bin', reason: 'You and an agent both changed the file.' },
      { path: 'created', reason: 'You and an agent both created the file.' },
      { path: 'deleted', reason: 'You changed the file, and an agent deleted it.' },
      { path: 'edited', reason: 'You deleted the file, and an agent changed it.' },
    ]);
    assert.deepEqual(snapshot(p.root), before);

    const [review, sides] = [await p.review(), await p.sides('bin')];
    await assert.rejects(review.resolveConflict({ path: 'bin', before: sides.before, text: 'x' }), /as text/);
    await review.resolveConflict({ path: 'bin', before: sides.before, text: sides.after });
    await p.reject();
    assert.deepEqual([snapshot(p.root), await p.files()], [{ ...before, bin: '644 \0a' }, []]);
  });

  it('names what is in the way, and follows no link out of the folder', async () => {
    const [p, outside] = [project({ 'dir/known': 'x\n' }), scratch()];
    await p.write('a', 'dir/known', null);
    await p.write('a', 'dir', 'flat\n');
    await p.write('a', 'out/f', 'f\n');
    p.save('dir/mine', 'mine\n');
    fs.symlinkSync(outside, p.at('out'));
    assert.deepEqual((await p.apply()).conflicts, [
      { path: 'dir', reason: 'dir/mine is in the way.' },
      { path: 'out/f', reason: 'out is a link, where this change needs a folder.' },
    ]);
    assert.deepEqual([p.read('dir/mine'), fs.readdirSync(outside)], ['mine\n', []]);
  });

  it('applies nothing under .git, even if the store holds it', async () => {
    const p = project({ '.git/HEAD': 'ref\n' });
    saveWeave(
      p.store,
      '.git/hooks/pre-commit',
      weaveOf(versionOf(null), versionOf(file('x')), { agent: 'a' }),
    );
    assert.match((await p.apply()).conflicts[0].reason, /\.git/);
    assert.deepEqual(fs.readdirSync(path.join(p.root, '.git')), ['HEAD']);
  });
});
