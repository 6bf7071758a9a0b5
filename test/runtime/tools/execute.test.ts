import assert from 'node:assert/strict';
import fs from 'node:fs';
import { PlntError } from '../../../src/runtime/protocol/errors.ts';
import { namesFolder } from '../../../src/runtime/tools/execute.ts';
import { read, until } from '../../support/scratch.ts';
import { needsLinux, needsSandbox, NODE, pathWithoutSandbox } from '../sandbox/setup.ts';
import { closeWorkspaces, workspace } from './setup.ts';

const sh = (line, more?) => ({ argv: ['sh', '-c', line], ...more });
const deny = async () => {
  throw new PlntError('forbidden', 'The user said no.', 'Go on without it.');
};

describe('execute in the sandbox', () => {
  afterEach(closeWorkspaces);

  needsSandbox();

  it('asks nobody, and reports the exit code, the output and the files that changed', async () => {
    const { refused, run, asked, folder } = await workspace({ 'old.txt': 'old\n' });
    assert.deepEqual(await run('execute', sh('echo hi; echo x > new.txt; rm old.txt; exit 3')), {
      ok: false,
      output: 'Exit code 3\nhi\n[Changed: new.txt (created), old.txt (deleted)]',
      read: [],
      changed: [
        { path: 'new.txt', op: 'created' },
        { path: 'old.txt', op: 'deleted' },
      ],
    });
    assert.match(await refused('execute', { argv: ['no-such-program'] }), /no-such-program: not found/);
    assert.deepEqual([asked, fs.readdirSync(folder)], [[], ['old.txt']]);
  });

  it("sends an edit and a command that use a stack trace's real path to the copy", async () => {
    const { call, inCopy, folder } = await workspace({ 'app/store.py': 'old\n' });
    const path = `${folder}/app/store.py`;
    await call('edit_file', { path, old_text: 'old', new_text: 'edited' });
    await call('execute', sh(`echo appended >> ${path}`));
    await call('execute', { argv: ['sed', '-i', 's/edited/replaced/', path] });
    assert.deepEqual(
      [await inCopy('app/store.py'), read(folder, 'app/store.py')],
      ['replaced\nappended\n', 'old\n'],
    );
  });

  it('shows relative paths, no colours, and the last state of a progress line', async () => {
    const { call } = await workspace({ 'a.txt': '' });
    const { output } = await call(
      'execute',
      sh(String.raw`printf '\033[31mred\033[0m\r\n10%%\r99%%\n'; ls "$PWD/a.txt"`),
    );
    assert.equal(output, 'Exit code 0\nred\n99%\na.txt');
  });

  it('keeps the start and the end of a long output, and counts the rest', async () => {
    const { call } = await workspace({});
    for (const length of [3000, 2e6]) {
      const argv = [NODE, '-e', `process.stdout.write('A' + 'x'.repeat(${length}) + 'Z')`];
      const { output } = await call('execute', { argv }, { outputLimit: 2000 });
      const [, head, missing, tail] = /^Exit code 0\nA(x+)\n\[… (\d+) characters left out …\]\n(x+)Z$/.exec(
        output,
      );
      assert.equal(head.length + Number(missing) + tail.length, length);
    }
  });

  it('shows output while the command runs, and on Stop still reports what it changed', async () => {
    const { run } = await workspace({});
    const stop = new AbortController();
    let live = '';
    const context = { signal: stop.signal, onOutput: (text) => (live += text) };
    const running = run('execute', sh('echo x > half.txt; echo working; sleep 1000'), context);
    await until(() => live === 'working\n');
    stop.abort();
    const { ok, output, changed } = await running;
    assert.deepEqual([ok, changed], [false, [{ path: 'half.txt', op: 'created' }]]);
    assert.match(output, /^Stopped.\nworking/);
  });

  it('passes on only a part of a flood as live output', async () => {
    const { call } = await workspace({});
    const pieces = [];
    await call('execute', { argv: ['seq', 1_000_000] }, { onOutput: (text) => pieces.push(text) });
    assert.ok(pieces.every((piece) => piece.length <= 8000));
    assert.match(pieces.at(-1), /1000000\n$/);
  });

  it('says how to get more time', async () => {
    const { refused } = await workspace({});
    assert.match(
      await refused('execute', sh('sleep 1000', { timeout: '0.05' })),
      /Timed out after 0.05 s.*timeout/,
    );
  });

  it('asks for the network, lets other agents write meanwhile, and runs nothing when denied', async () => {
    const { call, refused, agent, asked, inCopy } = await workspace({});
    const command = sh('echo > ran', { network: true });
    const approve = () => agent('other').call('write_file', { path: 'b', content: 'b' }).then(deny);
    assert.equal(await refused('execute', command, { approve }), 'The user said no. Go on without it.');
    assert.deepEqual([await inCopy('b'), await inCopy('ran')], ['b', undefined]);
    await call('execute', command);
    assert.deepEqual([asked, await inCopy('ran')], [[{ reason: 'network', argv: command.argv }], '\n']);
  });

  it('tells a command that missed the network how to ask for it', async () => {
    const { refused } = await workspace({});
    assert.match(
      await refused('execute', sh('echo getaddrinfo EAI_AGAIN; exit 1')),
      /again with network: true/,
    );
  });

  it('says that a .env was left out when a command fails, and only then', async () => {
    const { call, refused } = await workspace({ '.gitignore': '.env\n', '.env': 'KEY=dummy\n' });
    const output = await refused('execute', { argv: ['cat', '.env'] });
    assert.match(output, /Left out of this copy as secret: .env. .*PLNT_WORKSPACE_INCLUDE/);
    assert.doesNotMatch(output, /dummy/);
    assert.equal((await call('execute', { argv: ['true'] })).output, 'Exit code 0');
  });
});

describe('execute without a sandbox', () => {
  afterEach(closeWorkspaces);

  needsLinux();
  const unconfined = (files) => workspace(files, { PATH: pathWithoutSandbox() });

  it('asks once for every command, and runs it in the copy', async () => {
    const { call, asked, folder } = await unconfined({});
    const [first, second] = [sh('echo > a'), sh('echo > b', { network: true })];
    assert.deepEqual((await call('execute', first)).changed, [{ path: 'a', op: 'created' }]);
    await call('execute', second);
    assert.deepEqual(
      asked,
      [first, second].map(({ argv }) => ({ reason: 'unsandboxed', argv })),
    );
    assert.deepEqual(fs.readdirSync(folder), []);
  });

  it('runs nothing when denied, and says how to get a sandbox', async () => {
    const { refused, inCopy } = await unconfined({});
    assert.match(
      await refused('execute', sh('echo > a'), { approve: deny }),
      /said no.*Install the bubblewrap/,
    );
    assert.equal(await inCopy('a'), undefined);
  });

  it('keeps a command that names the real folder away from it', async () => {
    const { call, refused, folder } = await unconfined({ 'a.txt': 'real\n' });
    await call('write_file', { path: 'b.txt', content: 'copy\n' });
    assert.equal((await call('execute', { argv: ['cat', `${folder}/b.txt`] })).output, 'Exit code 0\ncopy');
    assert.match(await refused('execute', sh(`echo x > ${folder}/a.txt`)), /relative to the workspace/);
    assert.equal(read(folder, 'a.txt'), 'real\n');
  });
});

describe("execute's arguments", () => {
  afterEach(closeWorkspaces);

  it('get a hint when they are a shell line, and nothing runs', async () => {
    const { refused, asked } = await workspace({});
    for (const argv of [
      'npm test',
      ['npm test'],
      ['ls', '|', 'head'],
      ['cd', 'src'],
      ['CI=1', 'npm', 'test'],
    ]) {
      assert.match(await refused('execute', { argv }), /\["(sh|powershell)",/);
    }
    assert.match(await refused('execute', { argv: [] }), /names no program/);
    assert.deepEqual(asked, []);
  });

  it('name the real folder in any spelling, but not by naming its sibling or the copy', () => {
    const place = { folder: 'D:\\p', dir: 'D:\\p\\.plnt\\copy' };
    for (const text of ['d:/P', 'del D:\\p\\a.ts', 'open("D:\\\\p\\\\a")'])
      assert.ok(namesFolder(text, place), text);
    for (const text of ['D:\\p2\\a.ts', 'D:\\p\\.plnt\\copy\\a.ts'])
      assert.ok(!namesFolder(text, place), text);
    assert.ok(!namesFolder('src/app/a.ts', { folder: '/app', dir: '/copy' }));
  });
});
