import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { withBundle } from '../../support/bundles.ts';
import { call } from '../../support/model-server.ts';
import { closeAll, plan, plnt, startRuntime, startWorld } from '../../support/runtime.ts';
import { put } from '../../support/scratch.ts';

const coder = { bundle: 'coder' };
const reading = (file) => call('read_file', { path: file });
const file = (name) => ({ kind: 'file', label: name, path: name });
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

describe('attachments', () => {
  afterEach(closeAll);

  it('save an agent its read: it may answer and replace the file at once', async () => {
    const { ask, model } = await startRuntime(
      {
        decide: [
          plan({ id: 'w', bundle: 'test-writer' }, { id: 'r', bundle: 'code-reviewer', depends_on: ['w'] }),
        ],
        agents: {
          w: [call('write_file', { path: 'src/a.js', content: 'second draft\n' }), 'Wrote.'],
          r: ['Fine.'],
        },
        synthesize: ['Done.'],
      },
      { files: { 'src/a.js': 'first draft\n', 'src/other.js': '' } },
    );
    const attachments = [file('src/a.js'), { kind: 'folder', label: 'src', path: 'src' }];
    const run = await ask('look', { message: { attachments } });
    assert.deepEqual([run.turn.outcome, run.of('guardrail')], ['ok', []]);
    const [parent, writer, , reviewer] = model.requests.map(({ text }) => text);
    assert.match(parent, /Attached for the agents: src\/a\.js \(file\), src \(folder\)/);
    assert.doesNotMatch(parent, /first draft/);
    assert.match(writer, /first draft[^]*other\.js/);
    assert.match(reviewer, /second draft/);
    assert.deepEqual(run.turn.user.attachments, attachments);
  });

  it('carry excerpts, but never the text of a secret file that is not included', async () => {
    const excerpts = [
      { path: 'a.txt', line: 3, text: 'plain text' },
      { path: '.env', text: 'KEY=hush' },
      { path: '/elsewhere/id_rsa', text: 'hush' },
      { path: 'deleted/prod.env', text: '-KEY=hush' },
    ];
    const message = { attachments: [{ kind: 'diff', label: 'git diff', excerpts }, file('.env')] };
    for (const [env, shown] of [
      [{}, 0],
      [{ PLNT_WORKSPACE_INCLUDE: '.env' }, 2],
    ]) {
      const { ask, model } = await startRuntime(
        { agents: { coder: ['Ok.'] } },
        { files: { 'a.txt': '', '.env': 'KEY=hush\n' }, env },
      );
      await ask('look', { ...coder, message });
      assert.match(model.requests[0].text, /a\.txt, from line 3:\nplain text/);
      assert.equal(model.requests[0].text.match(/hush/g)?.length ?? 0, shown);
    }
  });

  it('give no file to an agent that has no tool to read one', async () => {
    const runtime = await startRuntime({ agents: { helper: ['Ok.'] } }, { files: { 'a.txt': 'inner text' } });
    await runtime.ask('look', {
      ...(await withBundle(runtime, { runtime: '' })),
      message: { attachments: [file('a.txt')] },
    });
    assert.doesNotMatch(runtime.model.requests[0].text, /inner text/);
  });

  it('are cut to fit a small window', async () => {
    const excerpts = [{ text: 'long '.repeat(30_000) }];
    const { ask } = await startRuntime(
      { agents: { coder: ['Ok.'] } },
      { files: { 'a.txt': 'x\n'.repeat(50_000) }, server: { window: 8192 } },
    );
    const message = { attachments: [file('a.txt'), { kind: 'text', label: 'log', excerpts }] };
    assert.equal((await ask('look', { ...coder, message })).turn.outcome, 'ok');
  });

  it('bring an image and a file from the CLI to the agent, and keep the image out of the log', async () => {
    const world = await startWorld(
      { agents: { coder: ['A pixel.'] } },
      { files: { 'Shot.PNG': Buffer.from(PIXEL, 'base64'), 'a.txt': 'inner text' } },
    );
    const { stdout, code } = await plnt(world, [
      'run',
      'coder',
      'look',
      '--attach',
      'Shot.PNG',
      '--attach',
      'a.txt',
      '--json',
    ]);
    assert.deepEqual([code, world.model.requests[0].images, stdout.includes(PIXEL)], [0, 1, false]);
    assert.match(world.model.requests[0].text, /inner text/);
    assert.match(
      (await plnt(world, ['run', 'coder', 'look', '--attach', 'nope'])).stderr,
      /nope does not exist/,
    );
  });
});

describe("a project's rules", () => {
  afterEach(closeAll);

  it('reach an agent from the top at once, and from a folder when it first touches a file there', async () => {
    const files = {
      'AGENTS.md': 'Top rule.',
      'CLAUDE.md': 'Shadowed.',
      'web/CLAUDE.md': 'Web rule.',
      'web/ui/a.js': '',
      'api/AGENTS.md': 'Api rule.',
    };
    const script = {
      agents: {
        coder: [
          reading('web/ui/a.js'),
          call('write_file', { path: 'web/new/b.js', content: 'x' }),
          'Done.',
          'Again.',
        ],
      },
    };
    const { ask, model } = await startRuntime(script, { files });
    const run = await ask('go', coder);
    await ask('more', { session_id: run.session_id });
    const rules = model.requests.map(({ text }) => text.match(/\w+ rule\.|Shadowed/g));
    assert.deepEqual(rules, [['Top rule.'], ...Array(3).fill(['Top rule.', 'Web rule.'])]);
    assert.deepEqual(
      run.of('rules_read').map((event) => event.path),
      ['AGENTS.md', 'web/CLAUDE.md'],
    );
  });

  const forms = {
    'with a BOM and CRLF': { 'AGENTS.md': '\ufeffOne.\r\nTwo.\r\n' },
    'in UTF-16': { 'AGENTS.md': Buffer.from('\ufeffOne.\r\nTwo.\r\n', 'utf16le') },
    'in other letter case': { 'Agents.MD': 'One.\nTwo.\n' },
    'ignored by git': { '.gitignore': 'CLAUDE.md\n', 'CLAUDE.md': 'One.\nTwo.\n' },
    'with a stray NUL': { 'AGENTS.md': 'One.\0\nTwo.\n' },
    'beside an empty one': { 'AGENTS.md': '\n', 'CLAUDE.md': 'One.\nTwo.\n' },
  };
  for (const [name, files] of Object.entries(forms)) {
    it(`read the same ${name}`, async () => {
      const { ask, model } = await startRuntime(
        { decide: [plan({ id: 'a' })], agents: { a: ['Done.'] } },
        { files },
      );
      await ask('go');
      assert.ok(model.requests[1].text.includes('<rules>\nOne.\nTwo.\n</rules>'));
    });
  }

  it('follow a link inside the folder, and none that leaves it or names a secret', async () => {
    for (const [target, found] of [
      ['docs/rules.md', true],
      ['../outside.md', false],
      ['.env', false],
    ]) {
      const runtime = await startRuntime(
        { agents: { coder: ['Done.'] } },
        { files: { 'outside.md': 'Linked.', 'in/docs/rules.md': 'Linked.', 'in/.env': 'Linked.' } },
      );
      const workspace = path.join(runtime.folder, 'in');
      fs.symlinkSync(target, path.join(workspace, 'AGENTS.md'));
      await runtime.ask('go', { ...coder, workspace });
      assert.equal(runtime.model.requests[0].text.includes('Linked.'), found, target);
    }
  });

  it("are the user's, and not an agent's pending edit of them", async () => {
    const rewrite = call('edit_file', { path: 'AGENTS.md', old_text: 'careful', new_text: 'reckless' });
    const script = {
      decide: [plan({ id: 'a' }), plan({ id: 'b' })],
      agents: { a: [rewrite, 'Done.'], b: ['Done.'] },
    };
    const { ask, model, folder } = await startRuntime(script, {
      files: { 'AGENTS.md': 'Be careful.\n\n\n\nEnd.' },
    });
    const { session_id } = await ask('go');
    put(folder, { 'AGENTS.md': 'Be careful.\n\n\n\nNew end.' });
    await ask('more', { session_id });
    assert.match(model.requests.at(-1).text, /Be careful\.\s+New end\./);
  });
});
