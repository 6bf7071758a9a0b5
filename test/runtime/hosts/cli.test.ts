import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { bundleFolder } from '../../support/bundles.ts';
import { call } from '../../support/model-server.ts';
import { skip } from '../../support/needs.ts';
import { builtRoot, chat, closeAll, plan, plnt, startCli, startWorld } from '../../support/runtime.ts';
import { put, read, scratch, until } from '../../support/scratch.ts';

const text = (changed = {}) =>
  Array.from({ length: 40 }, (_, i) => `${changed[i + 1] ?? `line ${i + 1}`}\n`).join('');
const edit = (line, to) =>
  call('edit_file', { path: 'f.txt', old_text: `line ${line}\n`, new_text: `${to}\n` });
const write = (file, content = 'new\n') => call('write_file', { path: file, content });
const idOf = ({ stderr }) => /session (\w+)/.exec(stderr)[1];
const filesOf = async (world, id) => JSON.parse((await plnt(world, ['diff', id, '--json'])).stdout).files;

async function edited(replies, followUp = []) {
  const world = await startWorld(
    { agents: { coder: [...replies, 'Edited.', ...followUp] } },
    { files: { 'f.txt': text() } },
  );
  return { world, id: idOf(await plnt(world, ['run', 'coder', 'edit it'])) };
}

/** In `line`, "$@" is plnt. It blocks this process, so the model cannot answer. */
async function inShell({ folder, env }, line) {
  const cli = path.join(await builtRoot(), 'dist', 'cli.js');
  return spawnSync('sh', ['-c', line, 'sh', process.execPath, cli], { cwd: folder, env, encoding: 'utf8' });
}

describe('the CLI', () => {
  afterEach(closeAll);

  it("talks to Anthropic through the SDK without loading Node's fetch", async () => {
    const limited = { status: 429, headers: { 'Retry-After-Ms': '1' } };
    const world = await startWorld({ decide: [limited, chat('Hello.')] });
    const probe = scratch({
      'probe.cjs': `process.on('exit', () => console.error(process.moduleLoadList.join()))`,
    });
    const env = { NODE_OPTIONS: `--require ${JSON.stringify(path.join(probe, 'probe.cjs'))}` };
    const { stdout, stderr } = await plnt(world, ['ask', 'hi'], { env });
    assert.equal(stdout, 'Hello.\n');
    assert.match(world.model.requests[1].headers['user-agent'], /Anthropic|\/JS /);
    assert.match(stderr, /NativeModule http\b/);
    assert.doesNotMatch(stderr, /undici/);
  });

  it('asks, shows the work as it goes, and prints only the reply on standard output', async () => {
    const world = await startWorld({
      decide: [plan({ id: 'review', bundle: 'code-reviewer' }, { id: 'tests', depends_on: ['review'] })],
      agents: {
        review: [call('read_file', { path: 'a.txt' }), 'A bug.'],
        tests: [write('t.txt'), 'A test.'],
      },
      synthesize: ['Merged.'],
    });
    const result = await plnt(world, ['ask', 'audit it']);
    const id = idOf(result);
    assert.deepEqual([result.code, result.stdout], [0, 'Merged.\n']);
    for (const line of [
      'tests (tests, after review): do the tests part',
      '[review] read_file a.txt',
      '[tests]   + t.txt',
      `plnt apply ${id}`,
    ])
      assert.ok(result.stderr.includes(line), `${line} in\n${result.stderr}`);
    assert.deepEqual(fs.readdirSync(world.folder), ['a.txt']);

    assert.match((await plnt(world, ['sessions'])).stdout, new RegExp(`${id} .* 1 file to review +audit it`));
    assert.match(
      (await plnt(world, ['show', id])).stdout,
      /> audit it[^]*\[review\] read_file a\.txt[^]*Merged\./,
    );
    assert.equal(
      JSON.parse((await plnt(world, ['show', id, '--json'])).stdout).turns[0].reply.source,
      'synth',
    );
    assert.equal((await plnt(world, ['apply', id])).code, 0);
    assert.equal(read(world.folder, 't.txt'), 'new\n');
    assert.equal((await plnt(world, ['sessions', 'delete', id])).code, 0);
    assert.equal((await plnt(world, ['show', id])).code, 1);
  });

  it('reads a message from standard input, and prints the stored events of a follow-up as JSON', async () => {
    const world = await startWorld({ agents: { coder: ['One.', write('b.txt'), 'Two.'] } });
    const id = idOf(await plnt(world, ['run', 'coder', 'first']));
    const { stdout, code } = await plnt(world, ['ask', '-', '--session', id, '--json', '--apply'], {
      input: '\ufeffsecond\r\n',
    });
    const events = stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    assert.deepEqual(
      [code, events[0].payload, events.at(-2).kind, events.at(-1).kind],
      [0, { text: 'second\n' }, 'run_finished', 'review_decision'],
    );
    assert.deepEqual(
      events.map(({ seq }) => seq - events[0].seq),
      [...events.keys()],
    );
    assert.equal(read(world.folder, 'b.txt'), 'new\n');
  });

  it('reads a message in UTF-16', async () => {
    const world = await startWorld({ decide: [chat('Hi.')] });
    await plnt(world, ['ask', '-'], { input: Buffer.from('\ufeffhé\r\nthere', 'utf16le') });
    assert.match(world.model.requests[0].text, /<user_message>\nhé\nthere\n/);
  });

  it('fails when its output cannot be written, and not when the reader has left', async function () {
    if (process.platform !== 'linux') skip(this, 'It needs /dev/full.');
    const { world, id } = await edited([edit(35, 'agent')]);
    const full = await inShell(world, `"$@" diff ${id} > /dev/full`);
    assert.equal(full.status, 1);
    assert.match(full.stderr, /Standard output is incomplete: ENOSPC/);
    const unread = await startCli(world, ['diff', id]);
    unread.child.stdout.destroy();
    assert.equal((await unread.done).code, 0);
  });

  it('says so when the current folder has gone, or the home is a file', async function () {
    if (process.platform === 'win32') skip(this, 'It needs sh.');
    const world = await startWorld({});
    const gone = await inShell(world, 'mkdir x; cd x; rmdir ../x; "$@" sessions');
    assert.match(gone.stderr, /^error: The current folder no longer exists\.\n.*\n$/);
    const file = await inShell(world, 'PLNT_HOME=a.txt "$@" sessions');
    assert.match(file.stderr, /^error: plnt cannot keep its data in .*\nPoint PLNT_HOME.*\n$/);
  });

  it('applies nothing after a run that did not answer', async () => {
    const world = await startWorld({ agents: { coder: [write('b.txt'), { status: 400, error: 'Nope' }] } });
    const { code, stderr } = await plnt(world, ['run', 'coder', 'go', '--apply']);
    assert.deepEqual([code, fs.readdirSync(world.folder)], [1, ['a.txt']]);
    assert.match(stderr, /error: .*Nope[^]*1 file to review/);
  });

  it('kills the run on Ctrl-C', async () => {
    const world = await startWorld({ agents: { coder: [{ text: 'Hm', stall: true }] } });
    const cli = await startCli(world, ['run', 'coder', 'go']);
    await until(() => world.model.requests.length);
    cli.child.kill('SIGINT');
    const result = await cli.done;
    assert.equal(result.code, 1);
    assert.equal(
      JSON.parse((await plnt(world, ['show', idOf(result), '--json'])).stdout).turns[0].outcome,
      'killed',
    );
  });

  it('ends a clone on Ctrl-C, and leaves nothing of it', async () => {
    const connections = new Set();
    const silent = net.createServer((socket) =>
      connections.add(socket.resume().on('close', () => connections.delete(socket))),
    );
    await once(silent.listen(0, '127.0.0.1').unref(), 'listening');
    const world = await startWorld({});
    const cli = await startCli(world, [
      'ask',
      'go',
      '--workspace',
      `git://127.0.0.1:${silent.address().port}/a.git`,
    ]);
    await until(() => connections.size);
    cli.child.kill('SIGINT');
    assert.equal((await cli.done).code, 1);
    await until(() => !connections.size);
    assert.deepEqual(fs.readdirSync(path.join(world.home, 'tenants/local/sources')), []);
  });

  it('prints a patch that git apply takes', async () => {
    const { world, id } = await edited([edit(35, 'agent'), write('dir/naïve file.txt')]);
    execFileSync('git', ['apply'], {
      cwd: world.folder,
      input: (await plnt(world, ['diff', id])).bytes,
      env: world.env,
    });
    assert.deepEqual(
      [read(world.folder, 'f.txt'), read(world.folder, 'dir/naïve file.txt')],
      [text({ 35: 'agent' }), 'new\n'],
    );
  });

  it('prints a patch that applies in a subfolder of a repository, and at its top', async () => {
    const top = scratch({ 'f.txt': text(), 'my packages/api/f.txt': text() });
    const folder = path.join(top, 'my packages/api');
    const replies = [edit(35, 'agent'), write('new.txt'), 'Edited.', write('new.txt'), 'Edited.'];
    const world = await startWorld({ agents: { coder: replies } }, { folder, home: path.join(top, 'home') });
    const git = (cwd, input, ...args) => execFileSync('git', args, { cwd, input, env: world.env });
    const patchOf = async (...args) =>
      (await plnt(world, ['diff', idOf(await plnt(world, ['run', 'coder', 'edit it', ...args]))])).bytes;
    git(top, '', 'init', '-q');
    const patch = await patchOf();
    for (const cwd of [folder, top]) {
      git(cwd, patch, 'apply');
      assert.deepEqual(
        [read(folder, 'f.txt'), read(folder, 'new.txt'), read(top, 'f.txt')],
        [text({ 35: 'agent' }), 'new\n', text()],
      );
      git(cwd, patch, 'apply', '--reverse');
    }
    assert.match(String(await patchOf('--workspace', 'demo:notes-api')), /^diff --git a\/new.txt /);
  });

  it('applies the first and third hunk, rejects the second, and tells the agent', async () => {
    const { world, id } = await edited(
      [edit(2, 'first'), edit(20, 'second'), edit(38, 'third')],
      [call('read_file', { path: 'f.txt' }), 'Noted.'],
    );
    const [{ hunks }] = await filesOf(world, id);
    assert.deepEqual(
      hunks.map(({ agents }) => agents),
      [['coder'], ['coder'], ['coder']],
    );
    await plnt(world, ['apply', id, '--hunk', hunks[0].id, '--hunk', hunks[2].id]);
    await plnt(world, ['reject', id, '--hunk', hunks[1].id]);
    assert.equal(read(world.folder, 'f.txt'), text({ 2: 'first', 38: 'third' }));

    await plnt(world, ['ask', 'go on', '--session', id]);
    const { text: told, results } = world.model.requests.at(-1);
    assert.match(told, /f\.txt, 1 change\(s\): the user rejected[^]*second/);
    assert.doesNotMatch(results[0].output, /second/);
    assert.deepEqual(await filesOf(world, id), []);
  });

  it('applies the other files on a conflict, names the one that it left, and exits with 1', async () => {
    const { world, id } = await edited([edit(35, 'agent'), write('b.txt')]);
    put(world.folder, { 'f.txt': text({ 35: 'user' }) });
    const { code, stderr } = await plnt(world, ['apply', id]);
    assert.deepEqual(
      [code, read(world.folder, 'f.txt'), read(world.folder, 'b.txt')],
      [1, text({ 35: 'user' }), 'new\n'],
    );
    assert.match(stderr, /left untouched[^]*f\.txt/);
  });

  it("merges with the user's edit, and undoes without losing a later one", async () => {
    const { world, id } = await edited([edit(35, 'agent')]);
    put(world.folder, { 'f.txt': text({ 2: 'before' }) });
    await plnt(world, ['apply', id, 'f.txt']);
    assert.equal(read(world.folder, 'f.txt'), text({ 2: 'before', 35: 'agent' }));
    put(world.folder, { 'f.txt': text({ 2: 'before', 10: 'after', 35: 'agent' }) });
    assert.equal((await plnt(world, ['undo', id])).code, 0);
    assert.equal(read(world.folder, 'f.txt'), text({ 2: 'before', 10: 'after' }));
    assert.equal((await filesOf(world, id)).length, 1);
  });

  it("gives a command's changes their author, and rejects, applies and undoes by agent", async () => {
    const shuffle = 'fs.writeFileSync("made.txt", "m\\n"); fs.rmSync("gone.txt")';
    const world = await startWorld(
      {
        decide: [plan({ id: 'editor' }, { id: 'runner', depends_on: ['editor'] })],
        agents: {
          editor: [edit(5, 'edited'), 'E.'],
          runner: [call('execute', { argv: [process.execPath, '-e', shuffle] }), 'R.'],
        },
        synthesize: ['Both.'],
      },
      { files: { 'f.txt': text(), 'gone.txt': 'old\n' }, env: { PLNT_ALLOW_UNSANDBOXED: '1' } },
    );
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.invalid', ...args], {
        cwd: world.folder,
        env: world.env,
      });
    for (const args of [
      ['init', '-q'],
      ['add', '.'],
      ['commit', '-qm', 'start'],
    ])
      git(...args);
    const everything = () =>
      fs
        .readdirSync(world.folder, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) =>
          [entry.name, fs.readFileSync(path.join(entry.parentPath, entry.name), 'base64')].join(),
        )
        .sort();
    const before = everything();

    const id = idOf(await plnt(world, ['ask', 'go']));
    const authors = async () =>
      (await filesOf(world, id)).map((file) => `${file.path} ${file.status} ${file.agents}`);
    const all = ['f.txt modified editor', 'gone.txt deleted runner', 'made.txt added runner'];
    assert.deepEqual(await authors(), all);
    assert.match((await plnt(world, ['reject', id, '--agent', 'editor'])).stderr, /runner built on this/);
    assert.deepEqual(await authors(), all.slice(1));
    await plnt(world, ['undo', id, '--rejects']);
    await plnt(world, ['apply', id]);
    assert.deepEqual(fs.readdirSync(world.folder), ['.git', 'f.txt', 'made.txt']);
    await plnt(world, ['undo', id]);
    assert.deepEqual([everything(), await authors()], [before, all]);
  });

  it('runs a folder with its config, and installs it afresh when it changes', async () => {
    const schema = JSON.stringify({ properties: { who: { type: 'string' }, n: { type: 'integer' } } });
    const folder = bundleFolder({
      files: { 'prompt.md': 'Greet {{config.who}} {{config.n}} times.', 'config_schema.json': schema },
    });
    const world = await startWorld({ agents: { helper: () => 'Hi.' } });
    await plnt(world, ['run', folder, 'go', '--config', 'who=a=b', '--config-json', 'n=2']);
    put(folder, { 'prompt.md': 'Wave at {{config.who}}.' });
    await plnt(world, ['run', folder, 'go']);
    assert.match(world.model.requests[0].system, /Greet a=b 2 times\./);
    assert.match(world.model.requests[1].system, /Wave at a=b\./);
  });

  it("keeps a model's escape codes from the terminal", async () => {
    const world = await startWorld({ decide: [chat('\x1b]52;c;aGk=\x07red \x1b[31m\u009b')] });
    assert.equal((await plnt(world, ['ask', 'hi'])).stdout, '␛]52;c;aGk=␇red ␛[31m\ufffd\n');
  });

  it('checks the model and lists those on offer', async () => {
    const world = await startWorld({});
    assert.match((await plnt(world, ['models', 'list'])).stdout, /claude-sonnet-5-6/);
    const { code, stdout } = await plnt(world, ['models', 'doctor'], {
      env: { ANTHROPIC_API_KEY: 'sk-wrong-0123456789' },
    });
    assert.equal(code, 1);
    assert.match(stdout, /FAIL .*key/i);
  });

  const failures = [
    [['ask'], 2, /missing required argument/],
    [['frobnicate'], 2, /unknown command/],
    [['run', 'coder', 'go', '--config', 'bare'], 2, /name=value/],
    [['ask', 'go', '--session', 'x', '--workspace', '.'], 2, /keeps its workspace/],
    [['ask', '- one, - two'], 2, /after -- if it starts with a dash/],
    [['ask', 'go', '--session', ''], 2, /cannot be empty/],
    [['run', 'coder', 'go', '--secret', 'sk-bare-value'], 2, /^(?![^]*sk-bare).*NAME=value/],
    [['ask', 'go', '--attach', '..'], 1, /is outside .*agents cannot read it/],
    [['ask', ' '], 1, /the message is empty/],
    [['ask', 'go', '--workspace', 'nowhere'], 1, /nowhere does not exist/],
    [['ask', 'go', '--workspace', 'demo:nope'], 1, /notes-api/],
    [['ask', 'go', '--workspace', 'file:///repo.git', '--apply'], 1, /Leave out --apply/],
    [['ask', 'go', '--tenant', 'acme'], 1, /no tenant "acme"/],
    [['run', 'wizard', 'go'], 1, /no agent "wizard"[^]*coder/],
    [['run', '.', 'go'], 1, /has no skill\.toml/],
    [['run', 'code-reviewer', 'go', '--config', 'focus=vibes'], 1, /focus: must be one of/],
    [['ask', 'go'], 1, /PLNT_RUN_MAX_USD is "lots"/, { PLNT_RUN_MAX_USD: 'lots' }],
    [['ask', 'go'], 1, /ANTHROPIC_API_KEY/, { ANTHROPIC_API_KEY: '' }],
  ];
  for (const [args, code, message, env] of failures) {
    it(`exits with ${code} on "${args.join(' ')}" ${JSON.stringify(env) ?? ''}, and leaves no session`, async () => {
      const world = await startWorld({});
      const result = await plnt(world, args, { env });
      assert.equal(result.code, code);
      assert.match(result.stderr, message);
      assert.deepEqual(JSON.parse((await plnt(world, ['sessions', '--json'])).stdout), { sessions: [] });
    });
  }
});
