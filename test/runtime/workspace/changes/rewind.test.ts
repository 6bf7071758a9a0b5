import assert from 'node:assert/strict';
import { numbered, project } from './fixture.ts';

const text = (changed) => numbered(40, changed);

describe('rejecting the latest runs', () => {
  let p;
  const first = { 2: 'first', 10: 'first', 20: 'first' };
  beforeEach(async () => {
    p = project({ f: text() });
    await p.refresh('r1');
    await p.write('a', 'f', text(first));
    await p.write('a', 'made', 'made\n');
    await p.refresh('r2');
    await p.write('a', 'f', text({ 2: 'second', 20: 'first', 30: 'second' }));
    await p.write('a', 'made', null);
    await p.refresh('r3');
    await p.write('a', 'later', 'later\n');
  });
  const held = () => Promise.all(['f', 'made', 'later'].map(p.seen));

  it("restores what earlier runs proposed, even where it was taken back, over the user's edits", async () => {
    p.save('f', text({ 40: 'user' }));
    await p.refresh('r4');
    const before = await held();
    const { files } = await p.reject({ runs: ['r2', 'r3', 'r4'] });
    assert.deepEqual(
      files.map((file) => file.path),
      ['f', 'later', 'made'],
    );
    assert.deepEqual(await held(), [text({ ...first, 40: 'user' }), 'made\n', null]);
    await p.undo({ include_rejects: true });
    assert.deepEqual(await held(), before);
  });

  it('respects what has been decided since', async () => {
    const [, rejected, accepted] = await p.ids();
    await p.reject({ hunks: [rejected] });
    await p.apply({ hunks: [accepted] });
    await p.reject({ runs: ['r2', 'r3'] });
    assert.deepEqual(
      [await p.seen('f'), p.read('f')],
      [text({ 2: 'first', 30: 'second' }), text({ 30: 'second' })],
    );
  });

  it('brings back a line that stood above what an earlier run rewrote', async () => {
    const added = (line) => text({ 5: `line 5\n${line}`, 30: 'other' });
    p = project({ f: text() });
    await p.refresh('r1');
    await p.write('a', 'f', added('by a'));
    await p.write('b', 'f', added('by b'));
    await p.refresh('r2');
    await p.write('a', 'f', added('by b').replace('line 5\n', ''));
    await p.apply({ hunks: (await p.ids()).slice(-1) });
    await p.reject({ runs: ['r2'] });
    assert.equal(await p.seen('f'), added('by b'));
  });

  it('decides nothing for runs that changed nothing', async () => {
    assert.deepEqual((await p.reject({ runs: ['r4'] })).files, []);
    assert.equal((await p.changes()).undo, null);
  });
});
