import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { withBundle } from '../../support/bundles.ts';
import { call } from '../../support/model-server.ts';
import { closeAll, startRuntime } from '../../support/runtime.ts';
import { put, scratch } from '../../support/scratch.ts';

const skill = (description, body = 'Do it so.', more = '') =>
  `---\ndescription: ${description}\n${more}---\n${body}\n`;
const offered = ({ requests }) => requests[0].body.tools?.find(({ name }) => name === 'skill')?.description;

describe('skills', () => {
  afterEach(closeAll);

  it('are offered by their descriptions, and loaded only when the agent asks', async () => {
    const calls = [
      { name: 'release' },
      { name: 'mine' },
      { name: 'mine', file: 'ref/a.txt' },
      { name: 'mine', file: '../../.bashrc' },
      { name: 'none' },
    ];
    const runtime = await startRuntime(
      { agents: { coder: [...calls.map((args) => call('skill', args)), 'Done.'] } },
      { files: { '.claude/skills/release/SKILL.md': skill('Use when: asked about #12', 'Tag it first.') } },
    );
    put(runtime.home, { 'skills/mine/SKILL.md': skill('My way.'), 'skills/mine/ref/a.txt': 'Details.' });
    const outputs = (await runtime.ask('go', { bundle: 'coder' }))
      .of('tool_result')
      .map(({ output }) => output);
    assert.match(offered(runtime.model), /- mine: My way\.\n- release: Use when: asked about #12$/);
    assert.doesNotMatch(JSON.stringify(runtime.model.requests[0].body), /Tag it first/);
    assert.match(outputs[0], /^Tag it first\.[^]*\.claude\/skills\/release\//);
    assert.match(outputs[1], /^Do it so\.[^]*ref\/a\.txt/);
    assert.equal(outputs[2], 'Details.');
    assert.match(outputs[3], /has no file/);
    assert.match(outputs[4], /There are: mine, release/);
  });

  it("of a bundle are its alone, and an agent that reads no files gets none of the project's", async () => {
    const runtime = await startRuntime(
      { agents: { helper: ['Done.'] } },
      { files: { '.plnt/skills/shared/SKILL.md': skill('Shared.') } },
    );
    const files = { 'skills/own/SKILL.md': skill('Its own.') };
    await runtime.ask('go', await withBundle(runtime, { runtime: 'tools = []', files }));
    assert.match(offered(runtime.model), /follow it\.\n- own: Its own\.$/);
    assert.deepEqual(
      (await runtime.call('agents_overview', { workspace: runtime.folder })).skills.map(({ name }) => name),
      ['shared'],
    );
  });

  it('cost no tool when there are none', async () => {
    const runtime = await startRuntime({ agents: { coder: ['Done.'] } });
    await runtime.ask('go', { bundle: 'coder' });
    assert.equal(offered(runtime.model), undefined);
  });

  it("are read as people save them, and neither a broken one nor the project's hides one of the user's", async () => {
    const runtime = await startRuntime(
      {},
      {
        files: {
          '.github/skills/saved/skill.MD': `\ufeff${skill('>\n  Two\n  lines.').replaceAll('\n', '\r\n')}`,
          '.github/skills/bare/SKILL.md': '# No front matter\nText.',
          '.github/skills/manual/SKILL.md': skill('Manual.', 'Text.', 'disable-model-invocation: true\n'),
          '.github/skills/open/SKILL.md': '---\nname: open\nText.',
          '.github/skills/mine/SKILL.md': skill("The project's."),
        },
      },
    );
    put(runtime.env.HOME, { '.claude/skills/mine/SKILL.md': skill("The user's.") });
    fs.symlinkSync(
      scratch({ 'SKILL.md': skill('Outside.') }),
      path.join(runtime.folder, '.github/skills/linked'),
    );
    const { skills, errors } = await runtime.call('agents_overview', { workspace: runtime.folder });
    assert.deepEqual(Object.fromEntries(skills.map(({ name, description }) => [name, description])), {
      mine: "The user's.",
      bare: 'No front matter',
      saved: 'Two lines.',
    });
    assert.equal(errors.length, 2);
    assert.match(errors[0].error, /links to a place outside/);
    assert.match(errors[1].error, /open\/SKILL\.md:1: the front matter has no end\. Close it/);
  });
});
