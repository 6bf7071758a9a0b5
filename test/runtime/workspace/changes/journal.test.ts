import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { journalledStores } from '../../../../src/runtime/store/change-store.ts';
import { recoverApply } from '../../../../src/runtime/workspace/changes/journal.ts';
import { scratch } from '../../../support/scratch.ts';
import { EVERY_KIND_APPLIED, everyKind, numbered, project, snapshot } from './fixture.ts';

describe('a process that is killed while it writes', function () {
  this.timeout(300_000);
  let child;
  before(() => {
    // Bundled, because it is started about a hundred times.
    const dir = scratch();
    fs.symlinkSync(
      path.resolve(import.meta.dirname, '../../../../node_modules'),
      path.join(dir, 'node_modules'),
    );
    child = path.join(dir, 'child.mjs');
    const entryPoints = [path.join(import.meta.dirname, 'dying-review.ts')];
    buildSync({ entryPoints, outfile: child, bundle: true, platform: 'node', format: 'esm' });
  });

  function killed(p, action, nth) {
    const { signal, status, stderr } = spawnSync(process.execPath, [child, p.home, p.root, action, nth]);
    assert.ok(signal === 'SIGKILL' || status === 0, String(stderr));
    return Boolean(signal);
  }
  const start = (p) => journalledStores(p.db).forEach((store) => recoverApply(store, p.owner));

  for (const action of ['apply', 'undo']) {
    it(`leaves each file whole at every step of an ${action}, and the next start finishes it`, async () => {
      const p = await everyKind();
      const pending = [snapshot(p.root), await p.files()];
      const applied = [EVERY_KIND_APPLIED, []];
      const [from, to] = action === 'apply' ? [pending, applied] : [applied, pending];
      if (action === 'undo') await p.apply();

      let nth = 0;
      for (; killed(p, action, nth); nth++) {
        const now = snapshot(p.root);
        for (const name of Object.keys({ ...from[0], ...to[0] })) {
          const swapped = [from[0][name], to[0][name]].includes('folder');
          const whole = [from[0][name], to[0][name], ...(swapped ? [undefined] : [])];
          assert.ok(whole.includes(now[name]), `${name} at step ${nth}`);
        }
        start(p);
        assert.deepEqual([snapshot(p.root), await p.files()], nth ? to : from, `step ${nth}`);
        if (nth) await (action === 'apply' ? p.undo() : p.apply());
      }
      assert.ok(nth > 30, `only ${nth} steps`);
    });
  }

  it('keeps an edit that the user made after the crash, and leaves that change pending', async () => {
    const p = project({ f: numbered(20), g: 'old\n' });
    await p.write('a', 'f', numbered(20, { 18: 'agent' }));
    await p.write('a', 'g', 'new\n');
    assert.ok(killed(p, 'apply', 3));
    p.save('f', numbered(20, { 2: 'user' }));
    start(p);
    assert.deepEqual(snapshot(p.root), { f: `644 ${numbered(20, { 2: 'user' })}`, g: '644 new\n' });
    assert.equal((await p.sides('f')).after, numbered(20, { 2: 'user', 18: 'agent' }));
  });

  it("leaves a live process's apply alone", async () => {
    const p = project({ f: 'old\n' });
    p.buffers.set('f', 'typed\n');
    await p.write('a', 'f', 'new\n');
    const applying = (await p.review()).apply({});
    start(p);
    assert.equal(journalledStores(p.db).length, 1);
    await applying;
    assert.deepEqual([p.buffers.get('f'), await p.files()], ['new\n', []]);
  });
});

describe('a store that fails as an apply ends', () => {
  it('does not leave the session busy, and the next request finishes the apply', async () => {
    const p = project({ f: 'old\n' });
    await p.write('a', 'f', 'new\n');
    p.db.exec(
      "CREATE TEMP TRIGGER no_room BEFORE INSERT ON change_decisions BEGIN SELECT RAISE(FAIL, 'full'); END",
    );
    await assert.rejects(p.apply(), /full/);
    await assert.rejects(p.changes(), /full/);
    p.db.exec('DROP TRIGGER no_room');
    assert.deepEqual(await p.changes(), { files: [], undo: 'accept' });
    await p.undo();
    assert.equal(p.read('f'), 'old\n');
  });
});
