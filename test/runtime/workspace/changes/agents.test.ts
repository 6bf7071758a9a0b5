import assert from 'node:assert/strict';
import fs from 'node:fs';
import { numbered, project } from './fixture.ts';

const text = (changed) => numbered(20, changed);

describe("deciding one agent's work", () => {
  /** `a` changes lines 2 and 5 to 7. `b` rewrites a's line 6, and changes lines 8 and 15. */
  async function shared() {
    const p = project({ f: text() });
    await p.write('a', 'f', text({ 2: 'a2', 5: 'a5', 6: 'a6', 7: 'a7' }));
    await p.write('b', 'f', text({ 2: 'a2', 5: 'a5', 6: 'b6', 7: 'a7', 8: 'b8', 15: 'b15' }));
    return p;
  }

  it('names the agents of each hunk', async () => {
    const [{ hunks }] = await (await shared()).files();
    assert.deepEqual(
      hunks.map((hunk) => hunk.agents),
      [['a'], ['a', 'b'], ['b']],
    );
  });

  it('tells who built on it without rejecting, on a dry run', async () => {
    const p = await shared();
    const before = await p.changes();
    assert.deepEqual((await p.reject({ agent: 'a' }, { dry_run: true })).built_on_by, ['b']);
    assert.deepEqual(await p.changes(), before);
  });

  it('does not say that the earlier agent built on the later one', async () => {
    const p = await shared();
    await p.write('a', 'new', 'a\n');
    await p.write('b', 'new', 'a\nb\n');
    assert.deepEqual((await p.reject({ agent: 'b' })).built_on_by, []);
  });

  it("rejects the earlier agent's lines and keeps the later one's", async () => {
    const p = await shared();
    await p.reject({ agent: 'a' });
    assert.equal(await p.seen('f'), text({ 6: 'b6', 8: 'b8', 15: 'b15' }));
    assert.deepEqual((await p.files())[0].agents, ['b']);
  });

  it('brings back the lines that the rejected agent rewrote', async () => {
    const p = await shared();
    await p.reject({ agent: 'b' });
    assert.equal(await p.seen('f'), text({ 2: 'a2', 5: 'a5', 6: 'a6', 7: 'a7' }));
  });

  it("accepts one agent's lines and leaves the other's pending", async () => {
    const p = await shared();
    const proposal = await p.seen('f');
    await p.apply({ agent: 'a' });
    assert.equal(p.read('f'), text({ 2: 'a2', 5: 'a5', 6: 'a6', 7: 'a7' }));
    await p.apply({ agent: 'b' });
    assert.equal(p.read('f'), proposal);
  });

  it('does not run lines together in a file without a final newline', async () => {
    const p = project({ f: 'one' });
    await p.write('a', 'f', 'one\ntwo\n');
    await p.write('b', 'f', 'one\ntwo\nthree');
    await p.reject({ agent: 'a' });
    assert.equal(await p.seen('f'), 'one\nthree');
  });

  it('ends such a line as most lines of the file end', async () => {
    const p = project({ f: 'odd\r\n1\n2\n3' });
    await p.write('a', 'f', 'odd\r\n1\n2\n3\n4\n');
    await p.write('b', 'f', 'odd\r\n1\n2\n3\n4\n5');
    await p.reject({ agent: 'a' });
    assert.equal(await p.seen('f'), 'odd\r\n1\n2\n3\n5');
  });

  it('gives a file that is written anew after a deletion to its writer, and never an empty or doubled one', async () => {
    for (const gone of [null, '\0binary']) {
      const p = project({ f: 'old\n' });
      await p.write('a', 'f', gone);
      await p.write('b', 'f', 'new\n');
      assert.deepEqual([(await p.files())[0].agents, await p.seen('f')], [['b'], 'new\n']);
      await p.reject({ agent: 'b' });
      assert.deepEqual([await p.files(), await p.seen('f')], [[], 'old\n']);
    }
  });

  it("does not accept an edit of another agent's new file alone", async () => {
    const p = project();
    await p.write('a', 'f', 'a\n');
    await p.write('b', 'f', 'a\nb\n');
    assert.match((await p.apply({ agent: 'b' })).conflicts[0].reason, /Accept the work of a first/);
    await p.apply({ agent: 'a' });
    assert.deepEqual([p.read('f'), (await p.files())[0].status], ['a\n', 'modified']);
  });

  it('goes back to the earlier version of a binary or deleted file', async () => {
    const p = project({ bin: '\0', f: text() });
    await p.write('a', 'bin', '\0a');
    await p.write('b', 'bin', '\0b');
    await p.write('a', 'f', text({ 2: 'a' }));
    await p.write('b', 'f', null);
    await p.reject({ agent: 'b' });
    assert.deepEqual([await p.seen('bin'), await p.seen('f')], ['\0a', text({ 2: 'a' })]);
  });

  it('decides the halves of a rename apart when two agents made them', async () => {
    const p = project({ old: text() });
    await p.write('a', 'old', null);
    await p.write('b', 'new', text());
    assert.deepEqual((await p.apply({ agent: 'a' })).conflicts, []);
    assert.deepEqual([fs.readdirSync(p.root), (await p.files())[0].status], [[], 'added']);
  });

  it("moves the others' edits back when a rename is rejected", async () => {
    const p = project({ old: text() });
    await p.move('a', 'old', 'new');
    await p.write('b', 'new', text({ 2: 'b' }));
    assert.deepEqual((await p.reject({ agent: 'a' })).built_on_by, ['b']);
    await p.apply();
    assert.deepEqual([fs.readdirSync(p.root), p.read('old')], [['old'], text({ 2: 'b' })]);
  });
});
