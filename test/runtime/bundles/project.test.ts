import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { answer, bundleFiles, needSandbox, under } from '../../support/bundles.ts';
import { call } from '../../support/model-server.ts';
import { chat, closeAll, plan, startRuntime } from '../../support/runtime.ts';
import { put, scratch, until } from '../../support/scratch.ts';

const AT = '.plnt/bundles/helper';
const code = (word) => `import { tool } from 'plnt';\nexport const say = tool({ run: () => '${word}' });`;
const files = under(
  AT,
  bundleFiles({ runtime: 'tools = ["say"]', files: { 'tools/say.js': code('first') } }),
);
const script = { agents: { helper: ({ results }) => results[0]?.output ?? call('say') } };
const overview = (runtime, workspace = runtime.folder) => runtime.call('agents_overview', { workspace });

describe("a project's own bundle", () => {
  needSandbox();
  afterEach(closeAll);

  it('is offered to the parent in that workspace only', async () => {
    const runtime = await startRuntime(
      { decide: () => chat('Hello.') },
      { files, service: { canAsk: true } },
    );
    await runtime.ask('hi');
    await runtime.ask('hi', { workspace: scratch() });
    const offers = runtime.model.requests.map(({ body }) => JSON.stringify(body).includes('Helps.'));
    assert.deepEqual(offers, [true, false]);
  });

  it('is asked about by the next agent when the one that asked is stopped', async () => {
    const runtime = await startRuntime(
      {
        decide: [plan({ id: 'a', bundle: 'helper' }, { id: 'b', bundle: 'helper' })],
        agents: { b: ['B.'] },
        synthesize: ['Done.'],
      },
      { files, service: { canAsk: true } },
    );
    const run = await runtime.send('go');
    await until(() => run.of('approval_requested', 'a').length);
    await runtime.call('kill', { session_id: run.session_id, agent_id: 'a' });
    await answer(runtime, run, 1, 'allow');
    assert.deepEqual(
      (await run.done).turn.agents.map(({ status }) => status),
      ['killed', 'done'],
    );
  });

  it('starts nothing before it is approved, and asks again when any of it has changed', async () => {
    const runtime = await startRuntime(script, { files, service: { canAsk: true } });
    const send = () => runtime.send('go', { bundle: 'helper' });
    const denied = await send();
    const request = await answer(runtime, denied, 0, 'deny');
    assert.deepEqual([request.reason, request.name], ['project_bundle', 'helper']);
    assert.match(request.detail, /Code: tools\/say\.js/);
    assert.equal((await denied.done).turn.outcome, 'error');
    assert.equal(runtime.model.requests.length, 0);
    assert.equal(fs.existsSync(path.join(runtime.home, 'tenants/local/tools')), false);

    const allowed = await send();
    await answer(runtime, allowed, 0, 'always');
    await allowed.done;
    assert.deepEqual((await (await send()).done).of('approval_requested'), []);

    put(runtime.folder, { [`${AT}/tools/lib/unused.js`]: '' });
    assert.notEqual((await answer(runtime, await send(), 0, 'deny')).digest, request.digest);
  });

  it('runs the content that was asked about, even if it changes before the answer', async () => {
    const runtime = await startRuntime(script, { files, service: { canAsk: true } });
    const run = await runtime.send('go', { bundle: 'helper' });
    await until(() => run.of('approval_requested').length);
    put(runtime.folder, { [`${AT}/tools/say.js`]: code('second') });
    await answer(runtime, run, 0, 'always');
    assert.equal((await run.done).turn.reply.text, '"first"');
    assert.equal((await overview(runtime)).project_bundles[0].approval.approved, false);
  });

  it('can be approved ahead, but only as it was shown and only in that folder', async () => {
    const runtime = await startRuntime(script, { files });
    const approve = (request, approved = true) =>
      runtime.call('set_approval', { workspace: runtime.folder, request, approved });
    const shown = async (workspace?) => (await overview(runtime, workspace)).project_bundles[0].approval;
    const stale = await shown();
    put(runtime.folder, { [`${AT}/prompt.md`]: 'Other.' });
    await assert.rejects(approve(stale.request), /has changed since it was shown/);
    assert.match(
      (await runtime.ask('go', { bundle: 'helper' })).of('run_error')[0].hint,
      /plnt approve helper/,
    );

    await approve((await shown()).request);
    assert.equal((await runtime.ask('go', { bundle: 'helper' })).turn.reply.text, '"first"');
    assert.equal((await shown(scratch({ ...files, [`${AT}/prompt.md`]: 'Other.' }))).approved, false);
    await approve(stale.request, false);
    assert.equal((await shown()).approved, false);
  });

  it("cannot take an install's name or link outside itself, and a broken one hides no other", async () => {
    const runtime = await startRuntime(
      {},
      {
        files: {
          ...files,
          ...under('.plnt/bundles/coder', bundleFiles({ name: 'coder' })),
          ...under('.plnt/bundles/linked', bundleFiles({ name: 'linked' })),
          ...under('.plnt/bundles/typo', bundleFiles({ name: 'typo', runtime: 'tool = []' })),
          '.env': 'KEY=1',
        },
      },
    );
    fs.symlinkSync('../../../.env', path.join(runtime.folder, '.plnt/bundles/linked/examples.md'));
    const { project_bundles, errors } = await overview(runtime);
    assert.deepEqual(
      project_bundles.map(({ name }) => name),
      ['helper'],
    );
    assert.deepEqual(
      errors.map(({ file, line }) => [path.relative(path.join(runtime.folder, '.plnt/bundles'), file), line]),
      [
        ['coder/skill.toml', undefined],
        ['linked/examples.md', undefined],
        ['typo/skill.toml', 7],
      ],
    );
  });
});
