import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { lingering, machine, needsLinux, needsSandbox, NODE, pathWithoutSandbox } from './setup.ts';

const SANDBOX_MODULE = new URL('../../../src/runtime/sandbox/sandbox.ts', import.meta.url).href;

for (const confined of [true, false]) {
  describe(`a command ${confined ? 'in the sandbox' : 'without a sandbox'}`, () => {
    (confined ? needsSandbox : needsLinux)();
    const user = () => machine({ env: () => (confined ? {} : { PATH: pathWithoutSandbox() }) });

    it('gives its exit code, and both outputs in the order they were written', async () => {
      const { code, output } = await user().sh('echo 1; echo 2 >&2; echo 3 > /dev/stderr; cat a.txt; exit 7');
      assert.deepEqual({ code, output }, { code: 7, output: '1\n2\n3\ncopy\n' });
    });

    it('gets its arguments untouched by any shell', async () => {
      const args = ['$HOME', '`id`', 'a  b', '*', "it's", '"', '', '\n', '; exit 1', 'é'];
      const script = 'console.log(JSON.stringify(process.argv.slice(1)))';
      assert.deepEqual(JSON.parse((await user().run([NODE, '-e', script, ...args])).output), args);
    });

    it('names a program that does not exist', async () => {
      const { code, output } = await user().run(['no-such-program']);
      assert.equal(code, 127);
      assert.match(output, /no-such-program: not found/);
    });

    it('loses no output when many end at once', async () => {
      const { run } = user();
      const outcomes = await Promise.all(Array.from({ length: 30 }, () => run(['echo', 'hi'])));
      assert.deepEqual(new Set(outcomes.map(({ output }) => output)), new Set(['hi\n']));
    });

    it('reports a death by a signal as a failure', async () => {
      assert.equal((await user().sh('kill -s TERM $$')).code, 143);
      assert.equal((await user().sh('kill -9 $$')).code, 137);
    });

    it('returns when it exits, and ends a background child that holds its output open', async () => {
      const { sh, dir } = user();
      const child = await lingering(dir);
      const { code, output } = await sh(`${child.line} & ${child.awaitReady}; echo done`);
      assert.deepEqual({ code, output }, { code: 0, output: 'done\n' });
      await child.ended();
    });

    it('finds stdin empty and no terminal to prompt on', async () => {
      const { output } = await user().sh(
        'cat; read line || echo none; (: < /dev/tty) 2>/dev/null || echo no tty',
      );
      assert.equal(output, 'none\nno tty\n');
    });

    it('commits, prints a long git log without a pager, and fails a commit that has no message', async () => {
      const { sh } = user();
      const made = await sh(
        'git init -q && git config core.pager "sleep 1000" && git config core.editor "sleep 1000" && ' +
          'i=0; while [ $i -lt 20 ]; do git commit -q --allow-empty -m "change $i"; i=$((i+1)); done',
      );
      assert.equal(made.code, 0, made.output);
      const log = await sh('git --paginate log');
      assert.equal(log.output.match(/^Author: plnt </gm).length, 20);
      const commit = await sh('git add a.txt && git commit');
      assert.equal(commit.code, 1);
      assert.match(commit.output, /empty commit message/);
    });

    it('ends on abort, with a child that left its process group', async () => {
      const { run, dir } = user();
      const child = await lingering(dir);
      const script = `require('child_process').spawn(process.execPath, ['linger.cjs'], { detached: true })`;
      const stop = new AbortController();
      const running = run([NODE, '-e', script], {}, { signal: stop.signal });
      await child.started();
      stop.abort();
      const { code, timedOut } = await running;
      assert.deepEqual({ code, timedOut }, { code: null, timedOut: false });
      await child.ended();
    });

    it('ends when it is aborted before it has started', async () => {
      const { code, timedOut } = await user().sh('sleep 1000', {}, { signal: AbortSignal.abort() });
      assert.deepEqual({ code, timedOut }, { code: null, timedOut: false });
    });

    it('ends when its time is up', async () => {
      const { code, timedOut } = await user().sh('sleep 1000', {}, { timeoutMs: 50 });
      assert.deepEqual({ code, timedOut }, { code: null, timedOut: true });
    });

    it('ends with its children when the runtime is killed', async () => {
      const { settings, place, dir } = user();
      const child = await lingering(dir);
      const command = { ...place, argv: ['sh', '-c', `${child.line} & sleep 1000`] };
      const script = `import { createSandbox } from '${SANDBOX_MODULE}';
        await createSandbox(${JSON.stringify(settings)}).spawn(${JSON.stringify(command)});`;
      const runtime = spawn(NODE, ['--input-type=module', '-e', script], { stdio: 'ignore' });
      await child.started();
      runtime.kill('SIGKILL');
      await child.ended();
    });

    it('keeps only the head and the tail of a flood', async () => {
      const script = `process.stdout.write('start' + 'é'.repeat(5e6) + 'end')`;
      const { head, dropped, tail } = await user().run([NODE, '-e', script], {}, { keep: 10 });
      assert.deepEqual(
        { head, dropped, tail },
        { head: 'startééééé', dropped: 5e6 - 12, tail: 'éééééééend' },
      );
    });

    it('gets no key from the environment', async () => {
      const secrets = {
        ANTHROPIC_API_KEY: 'dummy-key',
        PLNT_ADMIN_TOKEN: 'dummy-admin',
        SSH_AUTH_SOCK: '/dummy-agent',
        NODE_OPTIONS: '--dummy',
        ELECTRON_RUN_AS_NODE: 'dummy',
        PIP_INDEX_URL: 'https://me:dummy@mirror.invalid/simple',
      };
      const env = () => ({ ...user().settings.env, ...secrets, LANG: 'C.UTF-8' });
      const { output } = await machine({ env }).run(['env']);
      assert.match(output, /^LANG=C.UTF-8$/m);
      assert.doesNotMatch(output, /dummy/);
    });

    it('can be a long-lived child with stdin, its own stderr and extra variables', async () => {
      const { sandbox, place } = user();
      const argv = ['sh', '-c', 'while read line; do echo "$GREETING $line"; done; echo bye >&2'];
      const child = await sandbox.spawn({ ...place, argv, interactive: true, env: { GREETING: 'hello' } });
      child.stdin.end('a\nb\n');
      assert.deepEqual(await Promise.all([text(child.stdout), text(child.stderr), child.exited]), [
        'hello a\nhello b\n',
        'bye\n',
        0,
      ]);
    });
  });
}
