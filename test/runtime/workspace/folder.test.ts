import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { isPlainPath, readContent, writeContent } from '../../../src/runtime/workspace/folder.ts';
import { skip } from '../../support/needs.ts';
import { scratch } from '../../support/scratch.ts';
import { file, link, project, snapshot, withReplaced } from './changes/fixture.ts';

describe('folder', () => {
  it('neither reads nor writes through a link', () => {
    const [root, outside] = [scratch(), scratch({ 'secret.txt': 'secret' })];
    fs.symlinkSync(outside, path.join(root, 'out'));
    fs.symlinkSync(path.join(outside, 'secret.txt'), path.join(root, 'direct'));
    const before = snapshot(outside);
    assert.equal(readContent(root, 'out/secret.txt'), null);
    assert.deepEqual(readContent(root, 'direct'), link(path.join(outside, 'secret.txt')));
    assert.throws(() => writeContent(root, 'out/secret.txt', file('x')), /out is not a folder/);
    writeContent(root, 'out/secret.txt', null);
    writeContent(root, 'direct', file('x'));
    assert.deepEqual(snapshot(outside), before);
    for (const name of ['../x', '/x', 'a//b', ''])
      assert.throws(() => readContent(root, name), /not a path inside/);
  });

  it("keeps a file's group for a user who is not root, and writes a file whose group is not theirs", function () {
    if (process.getuid?.() !== 0) skip(this, 'Only root can act as another user.');
    const [user, shared, foreign] = [4001, 4002, 4003];
    const root = scratch({ shared: 'old', foreign: 'old' });
    fs.chownSync(root, user, user);
    fs.chownSync(path.join(root, 'shared'), user + 9, shared);
    fs.chownSync(path.join(root, 'foreign'), user, foreign);
    const source = new URL('../../../src/runtime/workspace/folder.ts', import.meta.url);
    const script = `const { writeContent } = await import(process.argv[1]);
      process.setgroups([${shared}]);
      process.setgid(${user});
      process.setuid(${user});
      for (const name of ['shared', 'foreign'])
        writeContent('.', name, { kind: 'file', bytes: Buffer.from('new'), mode: 0o660 });`;
    execFileSync(process.execPath, ['--input-type=module', '-e', script, source.href], { cwd: root });
    assert.deepEqual(snapshot(root), { shared: '660 new', foreign: '660 new' });
    assert.equal(fs.statSync(path.join(root, 'shared')).gid, shared);
  });

  it("lays unsaved buffers over the disk, in their files' encodings", async () => {
    const p = project({ 'a.txt': '\ufeffone\r\n', 'bin/run.sh': 'x\n' });
    fs.symlinkSync('bin/run.sh', p.at('run'));
    fs.symlinkSync(path.join(scratch({ f: '' }), 'f'), p.at('out'));
    p.buffers.set('a.txt', 'one\r\ntwo\r\n').set('run', 'y\n').set('out', 'z\n');
    const folder = await p.folder();
    assert.deepEqual(folder.read('a.txt'), file('\ufeffone\r\ntwo\r\n'));
    assert.deepEqual(folder.read('bin/run.sh'), file('y\n'));
    assert.deepEqual([...folder.buffers.keys()], ['a.txt', 'bin/run.sh']);
  });

  describe('on Windows', () => {
    const onWindows = (work) => withReplaced(process, { platform: 'win32' }, work);
    const busy = (times, rename = fs.renameSync) => ({
      renameSync(...args) {
        if (times-- > 0) throw Object.assign(new Error('in use'), { code: 'EBUSY' });
        rename(...args);
      },
    });

    it('sees no mode bits', async () => {
      const root = scratch({ a: 'x' });
      fs.chmodSync(path.join(root, 'a'), 0o755);
      assert.deepEqual(await onWindows(() => readContent(root, 'a')), file('x'));
    });

    it('refuses names that mean something else there', async () => {
      const names = ['a\\..\\b', 'C:x', 'a:stream', 'nul', 'src/COM1.txt', 'dot.', 'space '];
      assert.deepEqual(await onWindows(() => [...names, 'src/null.ts'].filter(isPlainPath)), ['src/null.ts']);
    });

    it('retries while the file is busy, checking each time', async () => {
      const root = scratch({ a: 'old' });
      let checks = 0;
      const write = () => writeContent(root, 'a', file('new'), { check: () => checks++ });
      await onWindows(() => withReplaced(fs, busy(2), write));
      assert.equal(readContent(root, 'a').bytes.toString(), 'new');
      assert.equal(checks, 3);
    });

    it('gives up on a file that stays busy, and leaves nothing behind', async () => {
      const root = scratch({ a: 'old' });
      const before = snapshot(root);
      const write = () => writeContent(root, 'a', file('new'));
      await assert.rejects(
        onWindows(() => withReplaced(fs, busy(Infinity), write)),
        /in use/,
      );
      assert.deepEqual(snapshot(root), before);
    });
  });
});
