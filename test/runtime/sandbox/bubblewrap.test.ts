import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { put, read, scratch } from '../../support/scratch.ts';
import { lingering, machine, needsLinux, needsSandbox, NODE, PATH, pathWithoutSandbox } from './setup.ts';

function script(file, line) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, `#!/bin/sh\n${line}\n`, { mode: 0o755 });
}

async function listening(...address) {
  const server = net.createServer((socket) => socket.end()).unref();
  await new Promise((resolve) => server.listen(...address, resolve));
  return server;
}

const connect = (...address) => [
  NODE,
  '-e',
  `require('net').connect(...${JSON.stringify(address)}, () => console.log('reached'))
     .on('error', (error) => console.log(error.code))`,
];

describe('the Linux sandbox', () => {
  needsSandbox();

  it('lets a command write in the copy, and keeps /tmp and the cache for the next one', async () => {
    const { sh, dir } = machine();
    assert.equal((await sh('echo 1 > new.txt; echo 2 > /tmp/t; echo 3 > "$XDG_CACHE_HOME/c"')).code, 0);
    assert.equal(read(dir, 'new.txt'), '1\n');
    assert.equal((await sh('cat "$TMPDIR/t" "$XDG_CACHE_HOME/c"')).output, '2\n3\n');
  });

  it("leads the real folder's path into the copy, and never to the real files", async () => {
    const { sh, folder, dir } = machine({ files: { 'project/.env': 'SECRET=1' } });
    assert.equal((await sh(`cat ${folder}/a.txt; echo edited > ${folder}/a.txt`)).output, 'copy\n');
    assert.match((await sh(`cat ${folder}/.env`)).output, /No such file/);
    assert.match((await sh(`touch ${folder}/new.txt`)).output, /Read-only file system/);
    assert.deepEqual([read(folder, 'a.txt'), read(dir, 'a.txt')], ['real\n', 'edited\n']);
    assert.deepEqual(fs.readdirSync(folder).sort(), ['.env', 'a.txt']);
  });

  it("shows nothing of the home, of plnt's own folder or of other folders but the toolchains", async () => {
    const hidden = [
      ...[
        '.ssh/id_ed25519',
        '.aws/credentials',
        '.netrc',
        '.config/gh/hosts.yml',
        '.bash_history',
        'notes/todo',
      ],
      ...[
        '.cargo/credentials.toml',
        '.local/share/keyrings/login',
        '.some-tool/config',
        '.plnt/secrets.json',
      ],
      '.plnt/work/other/a.txt',
    ];
    const shown = [
      '.cargo/registry/x',
      '.pyenv/versions/x',
      'go/pkg/mod/x',
      '.some-tool/bin/x',
      '.some-tool/lib/x',
    ];
    const files = Object.fromEntries([...hidden, ...shown].map((name) => [name, 'planted']));
    const onPath = ['', '.ssh', '.cargo/bin', '.local/bin', '.some-tool/bin', '.plnt'];
    const env = (home) => ({ PATH: [...onPath.map((name) => path.join(home, name)), PATH].join(':') });
    const { sh, home } = machine({ files: { ...files, '.local/bin/x': '', '.cargo/bin/x': '' }, env });
    const elsewhere = scratch({ 'file.txt': 'planted' });
    const { output } = await sh(`grep -rls planted ${home} ${elsewhere}`);
    assert.deepEqual(output.trim().split('\n').sort(), shown.map((name) => path.join(home, name)).sort());
  });

  it("shows a package manager's settings only while they hold no login", async () => {
    const files = {
      '.npmrc': '//mirror.invalid/:_authToken=dummy\n',
      '.config/pip/pip.conf': '[global]\nindex-url = https://me:dummy@mirror.invalid\n',
      '.cargo/config.toml': '[net]\nretry = 1\n',
    };
    const { output } = await machine({ files }).sh(
      'cd; cat .npmrc .config/pip/pip.conf .cargo/config.toml 2>&-',
    );
    assert.equal(output, '[net]\nretry = 1\n');
  });

  it('runs a toolchain from the home, through a link too, and leaves it unchanged', async () => {
    const { sh, home } = machine({
      files: { 'tools/v1/lib/data': 'from lib\n' },
      env: (home) => ({ PATH: `${home}/current/bin:${PATH}` }),
    });
    script(`${home}/tools/v1/bin/greet`, 'cat "$(dirname "$(readlink -f "$0")")/../lib/data"');
    fs.symlinkSync('tools/v1', `${home}/current`);
    assert.equal((await sh('greet')).output, 'from lib\n');
    assert.match((await sh('echo x > ~/tools/v1/lib/data')).output, /Read-only file system/);
    await sh('echo x > ~/.bashrc');
    assert.equal(fs.existsSync(`${home}/.bashrc`), false);
  });

  it('hides a folder that lies inside a toolchain', async () => {
    const { sh, home } = machine({ files: { '.pyenv/work/.env': 'planted', '.pyenv/version': 'shown' } });
    const { output } = await sh('cat ~/.pyenv/work/.env ~/.pyenv/version 2>&-', {
      hidden: [`${home}/.pyenv/work`],
    });
    assert.equal(output, 'shown');
  });

  it('still shows the toolchains when the home itself is the workspace', async () => {
    const { sh, home } = machine({ files: { '.pyenv/version': 'shown\n', '.netrc': 'planted' } });
    const { output } = await sh('cat ~/.pyenv/version ~/a.txt ~/.netrc 2>&-', {
      folder: home,
      hidden: [home],
    });
    assert.equal(output, 'shown\ncopy\n');
  });

  it('shows borrowed folders read-only, even inside the real folder, and extra ones writable', async () => {
    const { sh, folder } = machine({
      files: { 'project/.git/objects/o': 'object\n', 'project/.git/config': 'x' },
    });
    const data = scratch();
    const { output } = await sh(
      `cat ${folder}/.git/objects/o ${folder}/.git/config 2>&-; rm -f ${folder}/.git/objects/o 2>&-; echo 1 > ${data}/d`,
      { readable: [`${folder}/.git/objects`], writable: [data] },
    );
    assert.deepEqual(
      [output, read(folder, '.git/objects/o'), read(data, 'd')],
      ['object\n', 'object\n', '1\n'],
    );
  });

  it('finds programs in the copy for PATH entries in the real folder', async () => {
    const { run, folder, dir } = machine({ env: (home) => ({ PATH: `${home}/project/tools:${PATH}` }) });
    script(`${folder}/tools/which-one`, 'echo real');
    script(`${dir}/tools/which-one`, 'echo "$0"');
    assert.equal((await run(['which-one'])).output, `${dir}/tools/which-one\n`);
  });

  it("uses the copy's virtualenv and node_modules/.bin without being told", async () => {
    const { sh, dir } = machine();
    put(dir, { '.venv/pyvenv.cfg': '' });
    script(`${dir}/.venv/bin/python`, 'echo "$VIRTUAL_ENV"');
    script(`${dir}/node_modules/.bin/local-tool`, 'echo local');
    assert.equal((await sh('python; local-tool')).output, `${dir}/.venv\nlocal\n`);
  });

  it("gives pnpm a store of its own, and keeps it from reinstalling the copy's packages", async () => {
    const { sh, dir, place } = machine();
    const line = 'echo $pnpm_config_store_dir $pnpm_config_verify_deps_before_run';
    assert.equal((await sh(line)).output, '\n');
    put(dir, { 'pnpm-lock.yaml': '' });
    assert.equal((await sh(line)).output, `${place.scratch}/cache/pnpm-store false\n`);
  });

  it("uses the user's package store until a download has started a private one", async () => {
    const { sh, home, place } = machine();
    const stores = 'echo $GOMODCACHE $CARGO_HOME';
    assert.equal((await sh(stores)).output, `${home}/go/pkg/mod\n`);
    assert.equal((await sh('mkdir "$CARGO_HOME"', { network: true })).code, 0);
    assert.equal((await sh(stores)).output, `${home}/go/pkg/mod ${place.scratch}/cache/cargo\n`);
  });

  it('never runs a program of the copy outside the sandbox', async () => {
    const { run, dir, folder } = machine();
    put(dir, { '.venv/pyvenv.cfg': '' });
    for (const name of ['cat', 'sh', 'bwrap', 'kill'])
      script(`${dir}/.venv/bin/${name}`, `: > ${folder}/escaped`);
    assert.equal((await run(['echo', 'hi'])).output, 'hi\n');
    assert.deepEqual(fs.readdirSync(folder), ['a.txt']);
  });

  it('does not follow a link that an earlier command left in /tmp', async () => {
    const { sh } = machine();
    const [target, borrowed] = [scratch(), scratch({ 'objects/o': 'object' })];
    assert.equal((await sh(`ln -s ${target} ${borrowed}`)).code, 0);
    assert.equal(
      (await sh(`cat ${borrowed}/objects/o`, { readable: [`${borrowed}/objects`] })).output,
      'object',
    );
    assert.deepEqual(fs.readdirSync(target), []);
  });

  it('has no capabilities, even when plnt runs as root', async () => {
    assert.match((await machine().sh('grep CapEff /proc/self/status')).output, /^CapEff:\s+0+$/m);
  });

  it("reaches the machine's loopback server only when it is given the network", async () => {
    const { run } = machine();
    const argv = connect((await listening(0, '127.0.0.1')).address().port, '127.0.0.1');
    assert.equal((await run(argv)).output, 'ECONNREFUSED\n');
    assert.equal((await run(argv, { network: true })).output, 'reached\n');
  });

  it('has a loopback of its own', async () => {
    const script = `const server = require('http').createServer((_, res) => res.end('served')).listen(0, '127.0.0.1',
      async () => { console.log(await (await fetch('http://127.0.0.1:' + server.address().port)).text()); process.exit(); })`;
    assert.equal((await machine().run([NODE, '-e', script])).output, 'served\n');
  });

  it("can't reach a socket in the home or the temporary folder, with or without the network", async () => {
    const { run, home } = machine();
    for (const socket of [`${home}/agent.sock`, `${scratch()}/daemon.sock`]) {
      await listening(socket);
      for (const network of [false, true])
        assert.equal((await run(connect(socket), { network })).output, 'ENOENT\n');
    }
  });

  it('ends a daemon that left its session', async () => {
    const { sh, dir } = machine();
    const daemon = await lingering(dir);
    assert.equal((await sh(`setsid ${daemon.line} >/dev/null 2>&1 & ${daemon.awaitReady}`)).code, 0);
    await daemon.ended();
  });

  describe('self-check', () => {
    it('passes over a bwrap that does not work when a later one does', async () => {
      const bin = scratch();
      script(`${bin}/bwrap`, 'exit 1');
      assert.equal(await machine({ env: () => ({ PATH: `${bin}:${PATH}` }) }).sandbox.problem(), null);
    });
  });
});

describe('a Linux machine with no working sandbox', () => {
  needsLinux();

  function withBwrap(line) {
    const bin = pathWithoutSandbox();
    if (line) script(`${bin}/bwrap`, line);
    return machine({ env: () => ({ PATH: bin }) }).sandbox;
  }

  it('says how to get bwrap', async () => {
    assert.match(await withBwrap(null).problem(), /Install the bubblewrap package/);
  });

  it("gives bwrap's own error, and checks only once, on first use", async () => {
    const log = scratch();
    const sandbox = withBwrap(`echo run >> ${log}/runs; echo 'bwrap: No permissions' >&2; exit 1`);
    assert.deepEqual(fs.readdirSync(log), []);
    for (const problem of await Promise.all([sandbox.problem(), sandbox.problem()])) {
      assert.match(problem, /self-check: bwrap: No permissions\. .*user namespaces/);
    }
    assert.equal(read(log, 'runs'), 'run\n');
  });

  it('does not count a bwrap that runs the command without confining it', async () => {
    const sandbox = withBwrap('while [ "$1" != --chdir ]; do shift; done; cd "$2"; shift 3; exec "$@"');
    assert.match(await sandbox.problem(), /could write outside its folder/);
  });
});
