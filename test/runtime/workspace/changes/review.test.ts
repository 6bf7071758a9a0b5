import assert from 'node:assert/strict';
import fs from 'node:fs';
import { numbered, project, withReplaced } from './fixture.ts';

const text = (changed) => numbered(40, changed);
const pathsOf = (list) => list.map((each) => each.path);

describe('review', () => {
  it("shows the agent's line alone, against today's text, and writes nothing", async () => {
    const p = project({ f: text({ 2: 'uncommitted' }) });
    await p.write('a', 'f', text({ 2: 'uncommitted', 35: 'agent' }));
    p.save('f', text({ 2: null }));
    const sides = await p.sides('f');
    assert.equal(sides.before, text({ 2: null }));
    assert.equal(sides.after, text({ 2: null, 35: 'agent' }));
    const [range, { id }] = [{ start: 33, end: 34 }, sides.places[0]];
    assert.deepEqual(sides.places, [{ id, before: range, after: range, conflict: false }]);
    assert.deepEqual(sides.file.hunks, [{ id, agents: ['a'], added: 1, removed: 1 }]);
    assert.equal(p.read('f'), text({ 2: null }));
  });

  it("merges with the user's edits, on the next line too", async () => {
    const p = project({ f: text() });
    await p.write('a', 'f', text({ 35: 'agent' }));
    p.save('f', text({ 2: 'user', 36: 'next' }));
    assert.deepEqual((await p.apply()).files, [{ path: 'f', hunks: 1, agents: ['a'] }]);
    assert.equal(p.read('f'), text({ 2: 'user', 35: 'agent', 36: 'next' }));
    assert.deepEqual(await p.changes(), { files: [], undo: 'accept' });
  });

  it('accepts two hunks of three, and rejects the other for good', async () => {
    const p = project({ f: text() });
    await p.write('a', 'f', text({ 2: 'same', 20: 'same', 38: 'same' }));
    const [first, second, third] = await p.ids();
    await p.apply({ hunks: [first] });
    const { files } = await p.reject({ hunks: [second] });
    assert.deepEqual(files[0].excerpts, ['@@ line 20\n-line 20\n+same']);
    await p.apply({ hunks: [third] });
    await p.refresh();
    assert.equal(p.read('f'), text({ 2: 'same', 38: 'same' }));
    assert.equal(await p.seen('f'), p.read('f'));
    assert.deepEqual(await p.files(), []);
  });

  it('tells apart equal hunks that began as one edit', async () => {
    const p = project({ f: 'x\nkeep\nx\n' });
    await p.write('a', 'f', '');
    await p.write('a', 'f', 'keep\n');
    const [first, second] = await p.ids();
    await p.apply({ hunks: [first] });
    assert.deepEqual([p.read('f'), await p.ids()], ['keep\nx\n', [second]]);
    await assert.rejects(p.apply({ hunks: [first] }), { code: 'not_found' });
  });

  it('lands nothing for a hunk that an agent has changed since it was shown', async () => {
    const p = project({ f: text() });
    await p.write('a', 'f', text({ 2: 'seen', 30: 'kept' }));
    await p.write('a', 'new', 'seen\n');
    const [edited, kept, added] = await p.ids();
    await p.write('b', 'f', text({ 2: 'seen', 3: 'unseen', 30: 'kept' }));
    await p.write('b', 'new', 'seen\nunseen\n');
    for (const id of [edited, added])
      await assert.rejects(p.apply({ hunks: [kept, id] }), /changed since you saw it/);
    assert.equal(p.read('f'), text());
    await p.apply({ hunks: [kept] });
    assert.equal(p.read('f'), text({ 30: 'kept' }));
  });

  it('selects by file or folder, and names what matches nothing', async () => {
    const p = project();
    for (const name of ['src/a', 'src/b', 'src2/c', 'd']) await p.write('a', name, `${name}\n`);
    await assert.rejects(p.apply({ paths: ['d', 'sr'] }), /No change to sr is pending/);
    await assert.rejects(p.apply({ hunks: [] }), /No pending change matches/);
    await assert.rejects(p.reject({ agent: 'z' }), { message: /"z"/, hint: 'The changes are by a.' });
    await assert.rejects(p.sides('zz'), { code: 'not_found' });
    assert.deepEqual(pathsOf((await p.apply({ paths: ['./src/', p.at('d')] })).files), [
      'd',
      'src/a',
      'src/b',
    ]);
  });

  it('keeps an edit that is saved just before the file is replaced', async () => {
    const p = project({ f: text() });
    await p.write('a', 'f', text({ 35: 'agent' }));
    const late = { fsyncSync: () => p.save('f', text({ 2: 'late' })) };
    const result = await withReplaced(fs, late, p.apply);
    assert.deepEqual([pathsOf(result.conflicts), result.files], [['f'], []]);
    assert.deepEqual([p.read('f'), fs.readdirSync(p.root)], [text({ 2: 'late' }), ['f']]);
    await p.apply();
    assert.equal(p.read('f'), text({ 2: 'late', 35: 'agent' }));
  });

  it('takes decisions that are made at once in turn', async () => {
    const p = project({ f: text() });
    await p.write('a', 'f', text({ 2: 'x', 20: 'y', 38: 'z' }));
    await Promise.all((await p.ids()).map((id) => p.apply({ hunks: [id] })));
    assert.equal(p.read('f'), text({ 2: 'x', 20: 'y', 38: 'z' }));
  });

  it('follows a change of line endings and BOM by the user', async () => {
    const p = project({ f: text() });
    await p.write('a', 'f', text({ 35: 'agent\nagain' }));
    const resaved = (plain) => `\ufeff${plain.replaceAll('\n', '\r\n')}`;
    p.save('f', resaved(text({ 2: 'user' })));
    await p.apply();
    assert.equal(p.read('f'), resaved(text({ 2: 'user', 35: 'agent\nagain' })));
  });

  it('merges UTF-16, and passes other bytes through', async () => {
    const wide = (changed) => Buffer.from(`\ufeff${text(changed)}`, 'utf16le');
    const legacy = (changed) => Buffer.from(text({ 9: 'caf\xe9\r', ...changed }), 'latin1');
    for (const bytesOf of [wide, legacy]) {
      const p = project({ f: bytesOf({}) });
      await p.write('a', 'f', bytesOf({ 35: 'agent' }));
      p.save('f', bytesOf({ 2: 'user' }));
      await p.apply();
      assert.deepEqual(fs.readFileSync(p.at('f')), bytesOf({ 2: 'user', 35: 'agent' }));
    }
  });

  it('reviews a 50,000-line file that is turned upside down as one hunk', async () => {
    const lines = numbered(50_000).split(/(?<=\n)/);
    const p = project({ f: lines.join('') });
    await p.write('a', 'f', lines.toReversed().join(''));
    assert.equal((await p.ids()).length, 1);
    await p.apply();
    assert.ok(p.read('f') === lines.toReversed().join(''));
  });

  describe('with an unsaved buffer', () => {
    let p;
    beforeEach(async () => {
      p = project({ f: '\ufeffone\r\ntwo\r\n' });
      p.buffers.set('f', 'one\r\ntwo\r\nthree');
      await p.write('a', 'f', (await p.seen('f')).replace('one', 'ONE'));
    });

    it('accepts and undoes in the buffer, and leaves the disk alone', async () => {
      await p.apply();
      assert.equal(p.buffers.get('f'), 'ONE\r\ntwo\r\nthree');
      await p.undo();
      assert.equal(p.buffers.get('f'), 'one\r\ntwo\r\nthree');
      assert.equal(p.read('f'), '\ufeffone\r\ntwo\r\n');
    });

    it('stays pending if the user types meanwhile', async () => {
      const [review, ids] = [await p.review(), await p.ids()];
      p.buffers.set('f', 'one\r\ntwo\r\nthree!');
      assert.deepEqual(pathsOf((await review.apply({})).conflicts), ['f']);
      assert.equal(p.buffers.get('f'), 'one\r\ntwo\r\nthree!');
      assert.deepEqual([await p.ids(), (await p.changes()).undo], [ids, null]);
    });

    it('does not delete the file', async () => {
      await p.write('a', 'f', null);
      assert.match((await p.apply()).conflicts[0].reason, /unsaved edits/);
      assert.ok(fs.existsSync(p.at('f')));
    });
  });

  describe('in a conflict', () => {
    let p;
    beforeEach(async () => {
      p = project({ f: text(), g: 'g\n' });
      await p.write('a', 'f', text({ 10: 'clean', 35: 'agent' }));
      await p.write('a', 'g', 'G\n');
      p.save('f', text({ 2: 'user', 35: 'user' }));
    });

    it('leaves that file untouched and applies the others', async () => {
      const result = await p.apply();
      assert.deepEqual([pathsOf(result.files), pathsOf(result.conflicts)], [['g'], ['f']]);
      assert.deepEqual([p.read('f'), p.read('g')], [text({ 2: 'user', 35: 'user' }), 'G\n']);
      const { after, proposal } = await p.sides('f');
      assert.equal(after, text({ 2: 'user', 10: 'clean', 35: 'agent' }));
      assert.equal(proposal, text({ 10: 'clean', 35: 'agent' }));
    });

    it('applies the rest once the clashing hunk is rejected', async () => {
      const [clean, clashing] = await p.ids();
      await p.reject({ hunks: [clashing] });
      await p.apply({ hunks: [clean] });
      assert.equal(p.read('f'), text({ 2: 'user', 10: 'clean', 35: 'user' }));
    });

    it("takes the user's own merge, unless the file has changed since, and can undo it", async () => {
      const { before } = await p.sides('f');
      const review = await p.review();
      const merged = text({ 2: 'user', 35: 'both' });
      await assert.rejects(
        review.resolveConflict({ path: 'f', before: text(), text: merged }),
        /has changed since/,
      );
      await review.resolveConflict({ path: 'f', before, text: merged });
      assert.deepEqual([p.read('f'), await p.seen('f'), pathsOf(await p.files())], [merged, merged, ['g']]);
      await p.undo();
      assert.deepEqual([p.read('f'), (await p.sides('f')).file.conflict], [before, true]);
    });
  });

  it('keeps the bytes that an editor cannot show through a merge, or refuses it', async () => {
    const bytesOf = (changed) => Buffer.from(text({ 3: 'two\rparts\r\r', ...changed }), 'latin1');
    const p = project({ f: bytesOf({ 9: 'old \xe9', 10: 'old \xe8' }) });
    const agents = { 9: 'new \xe9', 10: 'new \xe8' };
    await p.write('a', 'f', bytesOf({ ...agents, 35: 'agent' }));
    p.save('f', bytesOf({ 9: 'old \xe9', 10: 'old \xe8', 35: 'mine \xe0' }));
    const { before, after } = await p.sides('f');
    const typed = (line) => after.replace(/\r\n?/g, '\n').replace('agent', line);
    const resolve = async (line) =>
      (await p.review()).resolveConflict({ path: 'f', before, text: typed(line) });
    await assert.rejects(resolve('moved \ufffd here'), /not UTF-8/);
    await resolve('mine \ufffd\nagent');
    assert.deepEqual(fs.readFileSync(p.at('f')), bytesOf({ ...agents, 35: 'mine \xe0\nagent' }));
  });

  it('refuses a typed merge that would put Latin-1 back into a file that the user has converted', async () => {
    const latin1 = (text) => Buffer.from(text, 'latin1');
    const p = project({ f: latin1('caf\xe9 old\n') });
    await p.write('a', 'f', latin1('caf\xe9 agent\n'));
    p.save('f', 'café mine\n');
    const { before } = await p.sides('f');
    const resolve = async (text) => (await p.review()).resolveConflict({ path: 'f', before, text });
    await assert.rejects(resolve('café mine\ncaf\ufffd agent\n'), /now Unicode/);
    await resolve('café mine\ncafé agent\n');
    assert.equal(p.read('f'), 'café mine\ncafé agent\n');
  });

  it('keeps an empty line that is typed after a lone carriage return', async () => {
    const p = project({ f: 'one\rtwo\rold\n' });
    await p.write('a', 'f', 'one\rtwo\ragent\n');
    p.save('f', 'one\rtwo\rmine\n');
    const { before } = await p.sides('f');
    await (await p.review()).resolveConflict({ path: 'f', before, text: 'one\n\ntwo\nboth\n' });
    assert.equal(p.read('f'), 'one\r\r\ntwo\rboth\n');
  });

  it('does not offer again what the user already has, however its hunks were cut', async () => {
    const p = project({ f: text() });
    await p.write('a', 'f', text({ 20: 'TODO\nline 20' }));
    await p.write('a', 'f', text({ 20: 'line 20\nline 20' }));
    p.save('f', text({ 2: 'mine', 20: 'line 20\nline 20' }));
    assert.deepEqual(await p.files(), []);
  });

  it('sees a conflict where a merge would repeat or orphan lines', async () => {
    for (const mine of [{ 5: 'line 5\nother' }, { 6: 'new\nchanged' }, { 4: null, 5: null }]) {
      const p = project({ f: text() });
      await p.write('a', 'f', text({ 5: 'line 5\nnew' }));
      p.save('f', text(mine));
      assert.deepEqual(pathsOf((await p.apply()).conflicts), ['f']);
    }
  });
});
