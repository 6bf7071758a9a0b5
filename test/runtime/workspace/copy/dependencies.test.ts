import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { retarget } from '../../../../src/runtime/workspace/copy/retarget.ts';
import { skip } from '../../../support/needs.ts';
import { put, read, scratch } from '../../../support/scratch.ts';
import { checksum, closeCopies, message, needsPosix, tenant } from './setup.ts';

function link(root, links) {
  for (const [name, target] of Object.entries(links)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.symlinkSync(target, path.join(root, name));
  }
}

/** Passes, fails once the library is broken and passes once it is repaired, in a first session and in a later one. */
async function assertTestsRunTheCopy(root, library, test, plntHome?) {
  const before = checksum(root);
  const { message } = tenant(plntHome);
  for (const session of ['s1', 'a-later-session']) {
    const run = await message(root, { session });
    const passes = async () => {
      const { code, output, changed } = await run.sh(test);
      assert.deepEqual(changed, []);
      if (code !== 0) assert.match(output, /AssertionError/);
      return code === 0;
    };
    assert.equal(await passes(), true);
    await run.edit(library, 'a + b', 'a - b');
    assert.equal(await passes(), false);
    await run.edit(library, 'a - b', 'b + a');
    assert.equal(await passes(), true);
    await run.close();
  }
  assert.equal(checksum(root), before);
}

const WORKSPACE = {
  'package.json': '{"private": true, "workspaces": ["packages/*"]}',
  'packages/lib/package.json': '{"name": "lib", "version": "1.0.0"}',
  'packages/lib/index.js': 'exports.add = (a, b) => a + b;\n',
  'packages/app/package.json': '{"name": "app", "version": "1.0.0", "dependencies": {"lib": "1.0.0"}}',
  'packages/app/test.js': "require('assert').equal(require('lib').add(1, 2), 3);\n",
};

describe('dependencies in the private copy', () => {
  needsPosix();
  afterEach(closeCopies);

  it("let an npm workspace's tests run the copy's code", async () => {
    const root = scratch(WORKSPACE);
    link(root, { 'node_modules/lib': '../packages/lib' });
    await assertTestsRunTheCopy(root, 'packages/lib/index.js', 'node packages/app/test.js');
  });

  it("retarget absolute links and the paths in pnpm's shims", async () => {
    const root = scratch(WORKSPACE);
    const store = 'node_modules/.pnpm/node_modules';
    link(root, { [`${store}/lib`]: path.join(root, 'packages/lib') });
    put(root, { 'node_modules/.bin/check': `#!/bin/sh\nNODE_PATH="${root}/${store}" exec node "$@"\n` });
    fs.chmodSync(path.join(root, 'node_modules/.bin/check'), 0o755);
    await assertTestsRunTheCopy(
      root,
      'packages/lib/index.js',
      'node_modules/.bin/check packages/app/test.js',
    );
  });

  const EDITABLE = {
    'a path file': (root) => ({ '__editable__.lib.pth': `${root}/src\n` }),
    'a finder': (root) => ({
      '__editable__.lib.pth': 'import __editable___lib_finder\n',
      '__editable___lib_finder.py': `import sys\nsys.path.append('${root}/src')\n`,
    }),
  };
  for (const [kind, files] of Object.entries(EDITABLE)) {
    it(`let a virtualenv's scripts run the copy's code, with an editable install by ${kind}`, async function () {
      const root = scratch({ 'src/lib.py': 'def add(a, b):\n    return a + b\n' });
      if (spawnSync('python3', ['-m', 'venv', '--without-pip', '.env'], { cwd: root }).status !== 0) {
        skip(this, 'Python 3 with venv is not installed.');
      }
      const python = path.join(root, '.env/bin/python');
      const packages = execFileSync(python, ['-c', 'import site; print(site.getsitepackages()[0])'], {
        encoding: 'utf8',
      });
      put(packages.trim(), files(root));
      fs.writeFileSync(
        path.join(root, '.env/bin/check'),
        `#!${python}\nimport lib\nassert lib.add(1, 2) == 3\n`,
        { mode: 0o755 },
      );
      execFileSync(path.join(root, '.env/bin/check'));
      await assertTestsRunTheCopy(
        root,
        'src/lib.py',
        '. .env/bin/activate && check',
        path.join(scratch(), 'a home'),
      );
    });
  }

  it("point pnpm at the commands' own store, in every session", async () => {
    const root = scratch({
      'node_modules/.modules.yaml': 'a: 1\nstoreDir: /home/u/store/v10\nb: 2\n',
      'app/node_modules/.modules.yaml': '{\n  "storeDir": "/home/u/store/v11",\n  "b": 2\n}',
    });
    const { message } = tenant();
    for (const session of ['s1', 's2']) {
      const run = await message(root, { session });
      const { dir, scratch } = (await run.sh('true')).place;
      assert.equal(
        read(dir, 'node_modules/.modules.yaml'),
        `a: 1\nstoreDir: "${scratch}/cache/pnpm-store/v10"\nb: 2\n`,
      );
      assert.equal(
        JSON.parse(read(dir, 'app/node_modules/.modules.yaml')).storeDir,
        `${scratch}/cache/pnpm-store/v11`,
      );
      await run.close();
    }
  });

  it('are real copies, and what a command does to them is no change', async () => {
    const root = scratch({
      'node_modules/x/a.js': 'a',
      'node_modules/x/ca.pem': 'p',
      'node_modules/x/.env': 'e',
      'node_modules/y/b.js': 'b',
    });
    const before = checksum(root);
    const run = await message(root);
    assert.deepEqual(await run.files(), [
      'node_modules/x/a.js',
      'node_modules/x/ca.pem',
      'node_modules/y/b.js',
    ]);
    assert.deepEqual((await run.sh('echo more >> node_modules/x/a.js; rm -r node_modules/y/*')).changed, []);
    assert.equal(checksum(root), before);
  });

  it('can be read, listed and searched when named, but not edited', async () => {
    const run = await message(scratch({ 'node_modules/x/a.js': 'mark', 'node_modules/x/.env': 'mark' }));
    assert.deepEqual([await run.list(), await run.search('mark')], [[], []]);
    assert.equal(await run.read('node_modules/x/a.js'), 'mark');
    assert.deepEqual(await run.list('node_modules/x'), ['node_modules/x/a.js']);
    assert.deepEqual(await run.search('mark', 'node_modules'), ['node_modules/x/a.js:mark']);
    await assert.rejects(run.write('node_modules/x/a.js', ''), /installed dependency/);
    await run.write('node_modules/x/new.js', 'new');
    assert.equal((await run.sh('cat node_modules/x/*')).output, 'marknew');
  });

  it("keep what an agent installed until the user's own change", async () => {
    const root = scratch({ 'node_modules/x/a.js': 'old\n' });
    const { message } = tenant();
    const next = async (line) => {
      const run = await message(root);
      const { output } = await run.sh(`${line}; cat node_modules/*/*`);
      return run.close().then(() => output);
    };
    await next('mkdir node_modules/y; echo agent > node_modules/y/a.js');
    assert.equal(await next('true'), 'old\nagent\n');
    put(root, { 'node_modules/x/a.js': 'newer\n' });
    assert.equal(await next('true'), 'newer\n');
    await next('rm -r node_modules');
    assert.equal(await next('true'), 'newer\n');
    assert.equal(read(root, 'node_modules/x/a.js'), 'newer\n');
  });

  it('take in an ignored lock file, which is never a change', async () => {
    const root = scratch({ '.gitignore': 'Cargo.lock', 'Cargo.lock': 'mine\n' });
    const { message } = tenant();
    for (const [session, expected] of [
      ['s1', 'mine\n'],
      ['s1', 'mine\nmore\n'],
      ['s2', 'mine\n'],
    ]) {
      const run = await message(root, { session });
      const { output, changed } = await run.sh('cat Cargo.lock; echo more >> Cargo.lock');
      assert.deepEqual([output, changed], [expected, []]);
      await run.close();
    }
  });

  it('are left out, and listed, when they do not fit', async () => {
    const run = await message(scratch({ 'a.txt': '', 'node_modules/big': Buffer.alloc(2 ** 21) }), {
      maxMb: 1,
    });
    assert.deepEqual(await run.files(), ['a.txt']);
    assert.match(run.ready().left_out[0].reason, /PLNT_WORKSPACE_MAX_MB/);
  });

  it('have only whole paths retargeted, in each spelling, and no binary touched', () => {
    const moved = (text, from, to, file = 'v/a.pth') =>
      retarget(file, Buffer.from(text), from, to)?.toString();
    assert.equal(
      moved('/app/src:/app /usr/app /app2 /app.old /app-x', '/app', '/c/$&'),
      '/c/$&/src:/c/$& /usr/app /app2 /app.old /app-x',
    );
    assert.equal(moved('/é a/x file:///%C3%A9%20a', '/é a', '/b c'), '/b c/x file:///b%20c');
    assert.equal(moved("D:\\p\\a 'D:\\\\p\\\\a' D:/p/a", 'D:\\p', 'C:\\c'), "C:\\c\\a 'C:\\\\c\\\\a' C:/c/a");
    assert.equal(
      moved('\0#!D:\\p\\python.exe', 'D:\\p', 'C:\\c', 'v/Scripts/a.exe'),
      '\0#!C:\\c\\python.exe',
    );
    assert.equal(moved('\0/app/x', '/app', '/c', 'v/bin/tool'), undefined);
  });
});
