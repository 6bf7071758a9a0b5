import assert from 'node:assert/strict';
import { countPendingFiles } from '../../../../src/runtime/store/change-store.ts';
import { MAX_CHANGE_BYTES } from '../../../../src/runtime/workspace/changes/change-set.ts';
import { openReview } from '../../../../src/runtime/workspace/changes/review.ts';
import { connect, file, numbered, project } from './fixture.ts';

const text = (changed) => numbered(40, changed);

describe('change set', () => {
  it('has nothing pending once an agent takes its edit back', async () => {
    const p = project({ f: text() });
    await p.write('a', 'f', text({ 2: 'x', 3: 'y' }));
    await p.write('a', 'f', null);
    await p.write('a', 'f', text({ 3: 'y' }));
    assert.deepEqual(
      (await p.sides('f')).places.map((place) => place.before),
      [{ start: 2, end: 3 }],
    );
    await p.write('a', 'f', text());
    assert.equal(countPendingFiles(p.db, 's'), 0);
    assert.equal(p.changeSet.overlay().size, 0);
  });

  it('tells the copy once about a decision made on another connection', async () => {
    const p = project({ f: text() });
    await p.write('a', 'f', text({ 2: 'x' }));
    await p.write('a', 'new', 'n\n');
    assert.equal(p.changeSet.altered().size, 0);
    const other = connect(p.home);
    await openReview(other.store, await p.folder(), other.owner).reject({});
    assert.deepEqual(
      [...p.changeSet.altered()],
      [
        ['f', file(text())],
        ['new', null],
      ],
    );
    assert.equal(p.changeSet.altered().size, 0);
  });

  it('does not bring back a hunk that was rejected while a command ran', async () => {
    const p = project({ f: text() });
    await p.write('a', 'f', text({ 2: 'x' }));
    await p.reject();
    p.changeSet.altered();
    p.changeSet.record('f', file(text({ 2: 'x' })), file(text({ 2: 'x', 30: 'y' })), 'b');
    assert.equal(await p.seen('f'), text({ 30: 'y' }));
    assert.equal((await p.sides('f')).after, text({ 30: 'y' }));
  });

  it("carries a pending change over the user's edit, with the same hunk id", async () => {
    const p = project({ f: text() });
    await p.write('a', 'f', text({ 35: 'agent' }));
    const ids = await p.ids();
    p.save('f', text({ 2: 'user\nuser again' }));
    assert.deepEqual(await p.refresh(), []);
    assert.equal(await p.seen('f'), text({ 2: 'user\nuser again', 35: 'agent' }));
    assert.deepEqual(await p.ids(), ids);
  });

  it('drops a change that the user has made too', async () => {
    const p = project({ f: text() });
    await p.write('a', 'f', text({ 35: 'same' }));
    p.save('f', text({ 2: 'user', 35: 'same' }));
    assert.deepEqual(await p.files(), []);
    await p.refresh();
    assert.equal(countPendingFiles(p.db, 's'), 0);
  });

  describe('after a clash', () => {
    let p;
    const mine = { 10: 'user 10', 20: 'user 20' };
    beforeEach(async () => {
      p = project({ f: text() });
      await p.write('a', 'f', text({ 2: 'clean', 10: 'agent 10', 20: 'agent 20' }));
      p.save('f', text(mine));
      assert.deepEqual(await p.refresh(), ['f']);
    });

    it("gives the copy the user's text, and keeps the proposal as conflicted", async () => {
      assert.equal(await p.seen('f'), text(mine));
      assert.deepEqual(
        (await p.sides('f')).places.map((place) => place.conflict),
        [false, true, true],
      );
      p.save('f', text());
      assert.deepEqual(await p.refresh(), []);
      assert.equal(await p.seen('f'), text({ 2: 'clean', 10: 'agent 10', 20: 'agent 20' }));
    });

    it('lets an agent redo one hunk at a time without losing the others', async () => {
      await p.write('b', 'f', text({ ...mine, 10: 'redone 10' }));
      assert.equal(await p.seen('f'), text({ ...mine, 2: 'clean', 10: 'redone 10' }));
      const sides = await p.sides('f');
      assert.equal(sides.after, text({ 2: 'clean', 10: 'redone 10', 20: 'agent 20' }));
      assert.deepEqual(
        sides.places.map((place) => place.conflict),
        [false, false, true],
      );
      assert.deepEqual(await p.refresh(), ['f']);

      await p.write('b', 'f', text({ ...mine, 20: 'redone 20' }));
      assert.deepEqual((await p.apply()).conflicts, []);
      assert.equal(p.read('f'), text({ 2: 'clean', 10: 'redone 10', 20: 'redone 20' }));
    });
  });

  it('records nothing under .git, and refuses a file past the limit', () => {
    const p = project();
    for (const name of ['.git/hooks/pre-commit', 'sub/.GIT/config', 'sub/.git', 'GIT~1/x', '.git./x']) {
      p.changeSet.record(name, null, file('x'), 'a');
    }
    assert.throws(
      () => p.changeSet.record('big', null, file(Buffer.alloc(MAX_CHANGE_BYTES + 1)), 'a'),
      /32 MB/,
    );
    p.changeSet.record('.gitignore', null, file('x'), 'a');
    assert.deepEqual([...p.changeSet.overlay().keys()], ['.gitignore']);
  });

  it('goes with its session', async () => {
    const p = project();
    await p.write('a', 'f', 'x\n');
    await p.reject();
    p.db.exec('DELETE FROM sessions');
    for (const table of ['change_files', 'change_notices', 'change_decisions']) {
      assert.deepEqual(p.db.prepare(`SELECT * FROM ${table}`).all(), []);
    }
  });
});
