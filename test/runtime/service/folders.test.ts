import assert from 'node:assert/strict';
import fs from 'node:fs';
import { call } from '../../support/model-server.ts';
import { chat, closeAll, plan, startRuntime } from '../../support/runtime.ts';
import { read, scratch, until } from '../../support/scratch.ts';
import { needsLinux, pathWithoutSandbox } from '../sandbox/setup.ts';
import { checksum } from '../workspace/copy/setup.ts';

const sh = (line) => call('execute', { argv: ['sh', '-c', line] });

describe('a session on', () => {
  needsLinux();
  afterEach(closeAll);

  it('a plain folder, with no git on PATH, has everything but history', async () => {
    const PATH = pathWithoutSandbox();
    fs.rmSync(`${PATH}/git`);
    const steps = [
      call('search', { pattern: 'one' }),
      call('edit_file', { path: 'a.txt', old_text: 'one', new_text: 'two' }),
      sh('cat a.txt > b.txt'),
      sh('git log'),
    ];
    const env = { PATH, PLNT_ALLOW_UNSANDBOXED: '1' };
    const runtime = await startRuntime({ agents: { coder: [...steps, 'Done.'] } }, { env });
    const before = checksum(runtime.folder);
    const { session_id, of } = await runtime.ask('go', { bundle: 'coder' });
    assert.deepEqual(
      of('tool_result').map(({ ok }) => ok),
      [true, true, true, false],
    );
    assert.match(atob((await runtime.call('patch', { session_id })).base64), /^\+two$/m);
    assert.equal((await runtime.call('check', { session_id, command: 'cat b.txt' })).output, 'two\n');
    await runtime.call('apply', { session_id });
    assert.equal(read(runtime.folder, 'b.txt'), 'two\n');
    await runtime.call('undo', { session_id });
    assert.equal(checksum(runtime.folder), before);
  });

  it('100,000 files and a 5 GB sparse one copies only for a command, with progress, and can be stopped', async function () {
    this.timeout(600_000);
    const folder = scratch({ 'README.md': 'A large project.\n', 'huge.img': '' });
    fs.truncateSync(`${folder}/huge.img`, 5 * 2 ** 30);
    for (let n = 0; n < 100_000; n++) {
      if (n % 500 === 0) fs.mkdirSync(`${folder}/d${n / 500}`);
      fs.writeFileSync(`${folder}/d${Math.floor(n / 500)}/f${n}`, '');
    }
    const count = sh('find . -type f | wc -l');
    const runtime = await startRuntime(
      {
        decide: [chat('Hello.'), plan({ id: 'reader' }), plan({ id: 'one' }), plan({ id: 'two' })],
        agents: {
          reader: [call('read_file', { path: 'README.md' }), 'It is large.'],
          one: [count],
          two: [count, 'Done.'],
        },
      },
      { folder, env: { PLNT_ALLOW_UNSANDBOXED: '1' } },
    );
    const session_id = await runtime.session();
    for (const text of ['hi', 'what is this?']) {
      const { turn, of } = await runtime.ask(text, { session_id });
      assert.deepEqual([turn.outcome, of('copy_progress'), of('copy_ready')], ['ok', [], []]);
    }
    assert.equal(fs.existsSync(`${runtime.home}/tenants/local/work/${session_id}`), false);

    const task = await runtime.send('count the files', { session_id });
    const { total } = await until(() => task.of('copy_progress')[0], 'progress', 300_000);
    assert.ok(total > 100_000);
    await runtime.call('kill', { session_id });
    assert.deepEqual([(await task.done).turn.outcome, task.of('copy_ready')], ['killed', []]);

    const { of } = await runtime.ask('try again', { session_id });
    assert.deepEqual(of('copy_ready')[0].left_out, [{ path: 'huge.img', reason: 'larger than 256 MB' }]);
    assert.match(of('tool_result')[0].output, /\b100001\b/);
  });
});
