import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from '../../scripts/toolchain.mjs';
import { put, read, scratch, until } from '../support/scratch.ts';

/** Starts the launcher over a bundle whose source is `main`, in a Node that reports Node 20's Node-API version. */
function launchOnOldNode(main, { record = process.execPath } = {}) {
  const root = scratch({
    'dist/cli.js': read(ROOT, 'scripts/launcher.cjs'),
    'dist/cli-main.js': main,
    '.cache/node-path': record,
    'old.cjs': `Object.defineProperty(process.versions, 'napi', { value: '9' });`,
  });
  const child = spawn(process.execPath, ['-r', './old.cjs', path.join(root, 'dist/cli.js'), 'a b'], {
    cwd: root,
  });
  const run = { child, output: '', closed: once(child, 'close') };
  child.stdout.on('data', (chunk) => (run.output += chunk));
  return run;
}

const REPORT = `console.log(process.versions.napi, process.argv[2]); process.exitCode = 3;`;
const WAIT = `process.on('SIGINT', () => process.exit(7)); console.log('ready'); setTimeout(() => {}, 120_000);`;

describe('dist/cli.js in a checkout, on a Node too old for its SQLite', () => {
  it('hands its arguments to the newer Node, and takes its exit code', async () => {
    const run = launchOnOldNode(REPORT);
    assert.deepEqual([(await run.closed)[0], run.output], [3, `${process.versions.napi} a b\n`]);
  });

  it('goes on by itself if that Node is gone', async () => {
    const run = launchOnOldNode(REPORT, { record: path.join(scratch(), 'node') });
    await run.closed;
    assert.equal(run.output, '9 a b\n');
  });

  // Windows has no signal that a process can catch.
  if (process.platform !== 'win32') {
    it('passes Ctrl-C on', async () => {
      const run = launchOnOldNode(WAIT);
      await until(() => run.output);
      run.child.kill('SIGINT');
      assert.equal((await run.closed)[0], 7);
    });
  }

  it('leaves no process when it is killed', async () => {
    const run = launchOnOldNode(WAIT);
    await until(() => run.output);
    run.child.kill('SIGKILL');
    // The output closes only once the newer Node has ended too.
    assert.equal((await run.closed)[1], 'SIGKILL');
  });
});

describe('the code cache of dist/cli.js', () => {
  const start = (root, ...args) =>
    execFileSync(process.execPath, [path.join(root, 'cli.js'), ...args]).toString();
  const withBundle = (main) => scratch({ 'cli.js': read(ROOT, 'scripts/launcher.cjs'), 'cli-main.js': main });

  it('is written once, and never serves another build of the same length', () => {
    const root = withBundle('console.log("one")');
    const caches = () =>
      fs
        .readdirSync(path.join(root, 'code-cache'))
        .map((name) => fs.statSync(path.join(root, 'code-cache', name)).ino);
    assert.equal(start(root), 'one\n');
    const first = caches();
    assert.deepEqual([start(root), caches(), first.length], ['one\n', first, 1]);
    put(root, { 'cli-main.js': 'console.log("two")' });
    assert.deepEqual([start(root), caches().length], ['two\n', 1]);
  });

  it('is done without where it cannot be written', () => {
    const root = withBundle('console.log("one")');
    put(root, { 'code-cache': 'not a folder' });
    assert.equal(start(root, 'run'), 'one\n');
  });
});
