import assert from 'node:assert/strict';
import fs from 'node:fs';
import { numbered, project, snapshot } from './fixture.ts';

const text = (changed) => numbered(40, changed);
const ANY = { include_rejects: true };

describe('undo', () => {
  let p, ids;
  beforeEach(async () => {
    p = project({ f: text() });
    await p.write('a', 'f', text({ 2: 'x', 20: 'y', 38: 'z' }));
    ids = await p.ids();
  });

  it('takes decisions back one by one, to the same hunks', async () => {
    await p.apply({ hunks: [ids[0]] });
    await p.reject({ hunks: [ids[1]] });
    await p.apply({ hunks: [ids[2]] });
    for (const action of ['undo_accept', 'undo_reject', 'undo_accept'])
      assert.equal((await p.undo(ANY)).action, action);
    assert.deepEqual([p.read('f'), await p.ids()], [text(), ids]);
    await assert.rejects(p.undo(ANY), /no decision to undo/);
  });

  it('passes over rejects unless asked', async () => {
    await p.apply({ hunks: [ids[0]] });
    await p.reject({ hunks: [ids[1]] });
    await p.undo();
    assert.deepEqual([p.read('f'), await p.ids()], [text(), [ids[0], ids[2]]]);
    await assert.rejects(p.undo(), /no accepted change/);
    await p.undo(ANY);
    assert.deepEqual([await p.ids(), await p.seen('f')], [ids, text({ 2: 'x', 20: 'y', 38: 'z' })]);
  });

  it("keeps the user's and the agents' later edits", async () => {
    await p.apply();
    p.save('f', text({ 2: 'x', 10: 'user', 20: 'y', 38: 'z' }));
    await p.refresh();
    await p.write('b', 'f', text({ 2: 'x', 10: 'user', 20: 'y again', 38: 'z' }));
    await p.undo();
    assert.equal(p.read('f'), text({ 10: 'user' }));
    const { after, file } = await p.sides('f');
    assert.equal(after, text({ 2: 'x', 10: 'user', 20: 'y again', 38: 'z' }));
    assert.deepEqual(
      file.hunks.map((hunk) => hunk.agents),
      [['a'], ['a', 'b'], ['a']],
    );
  });

  it('leaves a file whose accepted lines the user has edited, and can finish later', async () => {
    await p.write('a', 'g', 'g\n');
    await p.apply();
    p.save('f', text({ 2: 'x, improved', 20: 'y', 38: 'z' }));
    const { files, conflicts } = await p.undo();
    assert.deepEqual([files[0].path, conflicts[0].path], ['g', 'f']);
    assert.deepEqual(snapshot(p.root), { f: `644 ${text({ 2: 'x, improved', 20: 'y', 38: 'z' })}` });
    p.save('f', text({ 2: 'x', 20: 'y', 38: 'z' }));
    await p.undo();
    assert.equal(p.read('f'), text());
  });

  it('makes a change pending again that the user has already reverted', async () => {
    await p.apply({ hunks: [ids[0]] });
    p.save('f', text());
    await p.refresh();
    await p.undo();
    assert.deepEqual([p.read('f'), await p.ids()], [text(), ids]);
  });

  it('brings a rejected hunk back as a conflict if the user has edited there', async () => {
    await p.reject({ hunks: [ids[1]] });
    p.save('f', text({ 20: 'user' }));
    await p.refresh();
    await p.undo(ANY);
    assert.deepEqual(
      (await p.sides('f')).places.map((place) => place.conflict),
      [false, true, false],
    );
    assert.equal(await p.seen('f'), text({ 2: 'x', 20: 'user', 38: 'z' }));
  });

  it("does not put a rejected hunk over an agent's newer one", async () => {
    await p.reject();
    await p.write('b', 'f', text({ 20: 'newer' }));
    assert.match((await p.undo(ANY)).conflicts[0].reason, /newer pending change/);
    assert.equal((await p.sides('f')).after, text({ 20: 'newer' }));
  });

  it('brings an emptied folder back with its mode', async () => {
    p.save('private/only', 'x\n');
    fs.chmodSync(p.at('private'), 0o700);
    await p.write('a', 'private/only', null);
    await p.apply();
    assert.ok(!fs.existsSync(p.at('private')));
    await p.undo();
    assert.equal(fs.statSync(p.at('private')).mode & 0o777, 0o700);
  });

  it('removes the folders that it made, if they are empty', async () => {
    fs.mkdirSync(p.at('had'));
    for (const name of ['had/a', 'made/deep/b', 'used/c']) await p.write('a', name, `${name}\n`);
    await p.apply();
    p.save('used/mine', '');
    await p.undo();
    assert.deepEqual(Object.keys(snapshot(p.root)).sort(), ['f', 'had', 'used', 'used/mine']);
  });
});
