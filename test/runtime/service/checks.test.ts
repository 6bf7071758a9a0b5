import assert from 'node:assert/strict';
import fs from 'node:fs';
import { call } from '../../support/model-server.ts';
import { closeAll, plnt, startCli, startRuntime, startService } from '../../support/runtime.ts';
import { put, read, until } from '../../support/scratch.ts';
import { ADMIN_TOKEN, startServer } from '../../support/server.ts';
import { needsSandbox, pathWithoutSandbox } from '../sandbox/setup.ts';
import { checksum } from '../workspace/copy/setup.ts';

const write = (path, content) => call('write_file', { path, content });
const edit = (path, old_text, new_text) => call('edit_file', { path, old_text, new_text });
const sh = (line) => call('execute', { argv: ['sh', '-c', line] });
const LINES = 'a\nb\nc\nd\ne\nf\ng\n';
const FILES = { 'a.txt': LINES, 'other.txt': 'other\n', '.gitignore': 'out/\n' };
const script = (steps) => ({ agents: { coder: [...steps, 'Done.'] } });

function on(runtime, session_id) {
  const op = (name, input = {}, options?) => runtime.call(name, { session_id, ...input }, options);
  return {
    ...runtime,
    session_id,
    op,
    check: (command?, options?) => op('check', { command }, options),
    stale: async () => (await op('last_check')).check.stale,
    hunks: async () => (await op('changes')).files.flatMap(({ hunks }) => hunks.map(({ id }) => id)),
  };
}

/** A session in which the coder has taken `steps`. `buffers` are the editor's unsaved texts. */
async function proposed(steps, { files = FILES, buffers = undefined, service = {}, ...options } = {}) {
  const editor = async (name, { path, text }) => {
    if (name === 'unsaved_buffers') return Object.entries(buffers).map(([path, text]) => ({ path, text }));
    return name === 'edit_buffer' ? Boolean((buffers[path] = text)) : {};
  };
  service = { ...service, ...(buffers && { editor }) };
  const runtime = await startRuntime(script(steps), { files, service, ...options });
  const { session_id, turn } = await runtime.ask('go', { bundle: 'coder' });
  assert.equal(turn.outcome, 'ok', turn.error);
  return on(runtime, session_id);
}

/** Starts a check that prints and then waits for ever, and returns once it has printed. */
async function hanging(session) {
  const stop = new AbortController();
  let output = '';
  const onItem = ({ text = '' }) => (output += text);
  const done = session.check('echo begun; sleep 600', { signal: stop.signal, onItem });
  await until(() => output.includes('begun'));
  return { done, stop };
}

describe('checks', () => {
  needsSandbox();
  afterEach(closeAll);

  it("run on the user's files and buffers of now, plus the changes that are not rejected", async () => {
    const buffers = {};
    const session = await proposed(
      [edit('a.txt', 'a\n', 'A\n'), edit('a.txt', 'g\n', 'G\n'), sh('mv old.txt new.txt; ln -s a.txt link')],
      { files: { ...FILES, 'old.txt': 'moved\n' }, buffers },
    );
    await session.op('reject', { hunks: [(await session.hunks())[1]] });
    put(session.folder, { 'a.txt': LINES.replace('d', 'mine'), 'later.txt': 'later\n' });
    buffers['other.txt'] = 'unsaved\n';
    const before = checksum(session.folder);

    const check = await session.check('cat link other.txt later.txt new.txt; test ! -e old.txt');
    assert.equal(check.output, 'A\nb\nc\nmine\ne\nf\ng\nunsaved\nlater\nmoved\n');
    assert.deepEqual([check.outcome, check.stale, check.notes], ['passed', false, []]);
    assert.equal(checksum(session.folder), before);
    await session.op('apply');
    assert.equal(read(session.folder, 'a.txt'), 'A\nb\nc\nmine\ne\nf\ng\n');
  });

  it("see nothing that agents' commands or earlier checks left, make no change, and spare the agents' copy", async () => {
    const litter = 'mkdir out; echo x > out/built; echo x > /tmp/left; echo x > node_modules/dep.js';
    const files = { ...FILES, 'node_modules/dep.js': 'dep\n' };
    const session = await proposed([write('new.txt', 'new\n'), sh(litter)], { files });
    const [changes, before] = [await session.op('changes'), checksum(session.folder)];
    const look = 'ls . /tmp/left out 2>/dev/null; cat node_modules/dep.js other.txt new.txt';
    const vandal = `${look}; ${litter}; echo x > stray; echo x >> other.txt; rm new.txt; mkdir empty`;
    const clean = '.:\na.txt\nnew.txt\nnode_modules\nother.txt\ndep\nother\nnew\n';
    for (const command of [vandal, `${vandal}; echo x > ${session.folder}/a.txt`, look])
      assert.equal((await session.check(command)).output, clean);

    assert.deepEqual(await session.op('changes'), changes);
    assert.equal(checksum(session.folder), before);
    assert.equal(read(session.home, `tenants/local/work/${session.session_id}/out/built`), 'x\n');
  });

  it('keep a folder that is tagged as a cache', async () => {
    const session = await proposed([write('new.txt', 'new\n')]);
    await session.check('mkdir target; touch target/CACHEDIR.TAG target/object');
    assert.equal((await session.check('test -e target/object')).outcome, 'passed');
  });

  it('stay current through accept, undo and save, and in another process', async () => {
    const buffers = { 'other.txt': 'unsaved\n' };
    const session = await proposed(
      [
        ...['a', 'g'].map((line) => edit('a.txt', `${line}\n`, `${line}!\n`)),
        edit('other.txt', 'unsaved', 'edited'),
        write('out/ignored.txt', 'new\n'),
        sh('rm gone.txt; chmod +x run.sh; ln -s a.txt link'),
      ],
      { files: { ...FILES, 'gone.txt': 'gone\n', 'run.sh': 'true\n' }, buffers },
    );
    assert.deepEqual(await session.op('last_check'), { check: null });
    await session.check('true');
    const steps = [
      async () => session.op('apply', { hunks: [(await session.hunks())[0]] }),
      () => session.op('apply'),
      () => session.op('undo'),
      () => (put(session.folder, buffers), delete buffers['other.txt']),
      () => put(session.folder, { 'out/built': 'x', 'a.txt': read(session.folder, 'a.txt') }),
    ];
    for (const step of steps) {
      await step();
      assert.equal(await session.stale(), false, String(step));
    }
    assert.equal(await on(await startService(session), session.session_id).stale(), false);
  });

  it('turn stale when either side changes, and current again when that is taken back', async () => {
    const buffers = {};
    const session = await proposed([edit('a.txt', 'a\n', 'A\n')], { buffers });
    const { folder } = session;
    await session.check('true');
    const cases = [
      [() => put(folder, { 'other.txt': 'OTHER\n' }), () => put(folder, FILES)],
      [() => put(folder, { 'a.txt': `${LINES}h\n` }), () => put(folder, FILES)],
      [() => put(folder, { 'a.txt': LINES.replace('a', 'clash') }), () => put(folder, FILES)],
      [() => put(folder, { 'sub/new.txt': '' }), () => fs.rmSync(`${folder}/sub/new.txt`)],
      [
        () => fs.renameSync(`${folder}/other.txt`, `${folder}/x`),
        () => fs.renameSync(`${folder}/x`, `${folder}/other.txt`),
      ],
      [() => fs.chmodSync(`${folder}/other.txt`, 0o755), () => fs.chmodSync(`${folder}/other.txt`, 0o644)],
      [() => (buffers['other.txt'] = 'typed\n'), () => delete buffers['other.txt']],
      [() => session.op('reject'), () => session.op('undo', { include_rejects: true })],
    ];
    for (const [change, takeBack] of cases) {
      await change();
      assert.equal(await session.stale(), true, String(change));
      await takeBack();
      assert.equal(await session.stale(), false, String(takeBack));
    }
  });

  it('are stale at once if a file changed while they ran, and after an agent edits', async () => {
    const session = await proposed([write('one.txt', '1\n'), 'Done.', write('two.txt', '2\n')]);
    const onItem = ({ kind }) => kind === 'output' && put(session.folder, { 'other.txt': 'meanwhile\n' });
    assert.equal((await session.check('echo hi', { onItem })).stale, true);
    assert.equal((await session.check('true')).stale, false);
    await session.ask('more', { session_id: session.session_id });
    assert.equal(await session.stale(), true);
  });

  it('refuse, naming the file, when a conflict leaves the result open', async () => {
    const session = await proposed([edit('a.txt', 'a\n', 'A\n'), write('dir/new.txt', 'new\n')]);
    put(session.folder, { 'a.txt': LINES.replace('a', 'mine'), dir: 'a file in the way' });
    await assert.rejects(session.check('true'), {
      code: 'conflict',
      message: /a\.txt: .*dir\/new\.txt: dir is a file/,
    });
  });

  it('report a failure, a missing program and a time-out, and what was left out', async () => {
    const session = await proposed([write('new.txt', '')], { files: { ...FILES, '.env': 'KEY=dummy\n' } });
    const failed = await session.check('cat .env; echo "$PWD/a.txt:3"; exit 3');
    assert.deepEqual([failed.outcome, failed.exit_code], ['failed', 3]);
    assert.match(failed.output, /No such file.*\na\.txt:3\n$/);
    assert.match(failed.notes.join(' '), /without \.env.*no network/);
    assert.match((await session.check('no-such-program')).output, /no-such-program/);
    assert.equal((await session.op('check', { command: 'sleep 600', timeout: 0.05 })).outcome, 'timed_out');
  });

  it('stream their output, come one at a time, and when cancelled leave the last result standing', async () => {
    const session = await proposed([write('new.txt', '')]);
    await session.check('true');
    const { done, stop } = await hanging(session);
    await assert.rejects(session.check('true'), /are running/);
    stop.abort();
    assert.equal((await done).outcome, 'stopped');
    assert.equal((await session.check('true', { signal: AbortSignal.abort() })).outcome, 'stopped');
    assert.equal((await session.op('last_check')).check.outcome, 'passed');
  });

  it('end with their session, whose copies all go, and with the service', async () => {
    const session = await proposed([write('new.txt', '')]);
    const { done } = await hanging(session);
    await session.op('delete_session');
    assert.equal((await done).outcome, 'stopped');
    assert.deepEqual(fs.readdirSync(`${session.home}/tenants/local/work`).sort(), ['.state', '.trash']);

    const last = await hanging(on(session, await session.session()));
    await session.close();
    assert.equal((await last.done).outcome, 'stopped');
  });

  it("take the given command, else the setting, else the coder's, else the one that the changed project names", async () => {
    const session = await proposed([write('Makefile', 'test:\n\t@true\n')]);
    const command = async (runtime, given?) => (await runtime.check(given)).command;
    assert.equal(await command(session), 'make test');
    await session.op('reject');
    await assert.rejects(session.check(), { code: 'invalid', message: /No test command/ });
    await session.call('update_install', { slug: 'coder', config: { test_command: 'echo coder' } });
    assert.equal(await command(session), 'echo coder');
    const env = { ...session.env, PLNT_CHECK_COMMAND: 'echo setting' };
    const other = on(await startService({ ...session, env }), session.session_id);
    assert.equal(await command(other), 'echo setting');
    assert.equal(await command(other, 'echo given'), 'echo given');
  });

  it('need approval without a sandbox, and then keep a command that names the real folder from running', async () => {
    const env = { PATH: pathWithoutSandbox() };
    const session = await proposed([write('new.txt', 'new\n')], { env, service: { canAsk: true } });
    const asked = [];
    const answering = (answer) => ({
      onItem: ({ kind, request, approval_id }) =>
        kind === 'approval' &&
        asked.push(request) &&
        setImmediate(() => session.op('answer_approval', { approval_id, answer })),
    });
    await assert.rejects(session.check('cat new.txt', answering('deny')), /not allowed/);
    for (const answer of ['always', 'deny'])
      assert.equal((await session.check('cat new.txt', answering(answer))).output, 'new\n');
    assert.deepEqual(asked, Array(2).fill({ reason: 'unsandboxed', argv: ['cat', 'new.txt'] }));
    await assert.rejects(session.check(`touch ${session.folder}/x`, answering('allow')), /your own folder/);
    const unattended = on(await startService(session), session.session_id);
    await assert.rejects(unattended.check('echo hi'), { code: 'forbidden', hint: /PLNT_ALLOW_UNSANDBOXED/ });
  });

  it('run from the CLI, whose exit code says whether they passed and still hold', async () => {
    const manifest = JSON.stringify({ scripts: { test: 'grep -c fixed a.txt' } });
    const session = await proposed([edit('a.txt', 'a\n', 'fixed\n')], {
      files: { ...FILES, 'package.json': manifest },
    });
    const check = (...args) => plnt(session, ['check', session.session_id, ...args]);
    const passed = await check();
    assert.deepEqual([passed.code, /^npm test passed in/.test(passed.stdout)], [0, true], passed.stderr);
    assert.match(passed.stderr, /^\$ npm test\n[^]*^1$/m);
    await session.op('reject');
    const last = await check('--last');
    assert.deepEqual([last.code, /out of date/.test(last.stdout)], [1, true]);
    const failed = await check('--json', '--command', 'exit 7');
    assert.deepEqual([failed.code, JSON.parse(failed.stdout).exit_code], [1, 7]);
    for (const seconds of ['soon', '3601']) {
      const { code, stderr } = await check('--timeout', seconds);
      assert.deepEqual([code, /--timeout.*at most 3600/.test(stderr)], [2, true], stderr);
    }

    const cli = await startCli(session, [
      'check',
      session.session_id,
      '--command',
      'echo be""gun; sleep 600',
    ]);
    await until(() => cli.seen.stderr.includes('begun'));
    cli.child.kill('SIGINT');
    assert.match((await cli.done).stdout, /was stopped/);
  });

  it('run over HTTP under the rules of commands', async () => {
    const server = await startServer(script([write('new.txt', 'new\n')]), { files: FILES });
    const tenant = await server.tenant('acme');
    const session = on(tenant, (await tenant.ask('go', { bundle: 'coder' })).session_id);
    assert.equal(
      (await session.check(`cat new.txt; ls ${server.home}/tenants/acme/data.db 2>/dev/null`)).output,
      'new\n',
    );
    assert.equal(await session.stale(), false);
    await assert.rejects(session.op('check', { command: 'true', network: true }), { code: 'forbidden' });
    const { events } = await server.as(ADMIN_TOKEN, 'acme')('audit', {});
    assert.equal(events.filter(({ action }) => action === 'check').length, 1);

    const env = { ...server.env, PLNT_READ_ONLY: '1' };
    const readOnly = await startService({ ...server, env });
    await assert.rejects(on(readOnly, await readOnly.session()).check('true'), /read-only/);
  });
});
