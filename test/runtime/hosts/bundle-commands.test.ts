import assert from 'node:assert/strict';
import {
  bundleFiles,
  documented,
  documentedAgents,
  documentedNote,
  MCP_SERVER,
  needSandbox,
  under,
} from '../../support/bundles.ts';
import { call } from '../../support/model-server.ts';
import { closeAll, plnt, startWorld } from '../../support/runtime.ts';
import { put, read, scratch } from '../../support/scratch.ts';

/** Runs commands in a world. Each gives all that it printed, and must end with that code. */
function shell(world) {
  const ending = (expected) => async (args, options?) => {
    const { code, stdout, stderr } = await plnt(world, Array.isArray(args) ? args : args.split(' '), options);
    assert.equal(code, expected, `plnt ${args}: ${stdout}${stderr}`);
    return stdout + stderr;
  };
  return { ok: ending(0), fails: ending(1) };
}

describe("the CLI's commands for bundles", function () {
  this.timeout(180_000);
  needSandbox();
  afterEach(closeAll);

  it('run every example of the docs as it is written', async () => {
    const { files, commands } = documented();
    const world = await startWorld({ agents: documentedAgents() }, { files });
    let printed = '';
    for (const args of commands) printed += await shell(world).ok(args);
    assert.match(
      printed,
      /It says:.*Tea and tea[^]*Counted \{"tea": 3, "and": 2\}[^]*Noted: \{"added":true\}/,
    );
    assert.equal(read(world.folder, 'NOTES.md'), documentedNote());
    assert.doesNotMatch(printed, /example-key/);
  });

  for (const language of ['python', 'typescript']) {
    it(`write a bundle whose ${language} tool runs, and overwrite nothing`, async () => {
      const script = {
        agents: { mine: [call('count_lines', { path: 'a.txt' }), ({ results }) => results[0].output] },
      };
      const { ok, fails } = shell(await startWorld(script, { files: { 'a.txt': 'one\r\n\r\nthree' } }));
      await ok(`init mine --tools ${language}`);
      assert.match(await ok('run ./mine count'), /"lines": ?3/);
      assert.match(await fails('init mine'), /already exists/);
    });
  }

  it('keep an install frozen until it is upgraded, and refuse one that was tampered with', async () => {
    const schema = JSON.stringify({ properties: { tone: { type: 'string' } } });
    const bundle = (version, prompt) =>
      under('src', bundleFiles({ version, files: { 'prompt.md': prompt, 'config_schema.json': schema } }));
    const script = { agents: { helper: ({ system }) => /Be \w+ \w+/.exec(system)[0] } };
    const world = await startWorld(script, { files: bundle('1.0.0', 'Be very {{config.tone}}.') });
    const { ok, fails } = shell(world);
    await ok('install ./src --config tone=dry');
    put(world.folder, bundle('1.1.0', 'Be less {{config.tone}}.'));
    assert.match(await ok('run helper go'), /Be very dry/);
    assert.match(await ok('bundles'), /helper +1\.0\.0 +installed, upgrade to 1\.1\.0/);
    await ok('upgrade helper');
    assert.match(await ok('run helper go'), /Be less dry/);

    put(world.home, { 'tenants/local/bundles/helper@1.1.0/tools/extra.py': '' });
    assert.match(await fails('run helper go'), /altered after it was installed/);
    await ok('install helper');
    assert.match(await ok('run helper go'), /Be less dry/);

    await ok('disable helper');
    assert.match(await fails('run helper go'), /is disabled/);
    await ok('uninstall helper');
    assert.match(await fails('run helper go'), /There is no agent "helper"/);
  });

  it('leave an uninstalled shipped agent away, and install a Markdown agent by its name', async () => {
    const files = { '.github/agents/planner.agent.md': '---\ntools: [search, fetch]\n---\nPlans.' };
    const { ok } = shell(await startWorld({}, { files }));
    await ok('uninstall coder');
    assert.match(await ok('bundles'), /coder +[\d.]+ +not installed[^]*planner +not installed/);
    assert.match(await ok('install planner'), /Installed planner 1\.0\.0[^]*no tool like fetch/);
    assert.match(await ok('install coder'), /Installed coder/);
  });

  it('check secrets before any model call, and never print one', async () => {
    const files = under('src', bundleFiles({ more: '[secrets]\nrequired = ["TOKEN"]' }));
    const world = await startWorld({ agents: { helper: ['Done.'] } }, { files });
    const { ok, fails } = shell(world);
    assert.match(await fails('run ./src go'), /needs the secret TOKEN[^]*plnt secrets set TOKEN/);
    assert.equal(world.model.requests.length, 0);
    assert.equal(await ok('secrets set TOKEN', { input: 'hush hush\r\n' }), 'Stored TOKEN.\n');
    assert.equal(JSON.parse(read(world.home, 'tenants/local/secrets.json')).TOKEN, 'hush hush');
    assert.equal(await ok('secrets list'), 'TOKEN\n');
    const printed = [
      await ok('run ./src go --json'),
      await ok('bundles --json'),
      await fails('secrets set bad-name hush'),
    ];
    assert.doesNotMatch(
      JSON.stringify([printed, world.model.requests, read(world.home, 'tenants/local/audit.jsonl')]),
      /hush/,
    );
    await ok('secrets delete TOKEN');
    assert.match(await fails('secrets delete TOKEN'), /There is no secret TOKEN/);
  });

  it('give an answer that fits response_schema as output, after one that did not', async () => {
    const more =
      '[response_schema]\ntype = "object"\nrequired = ["count"]\nproperties.count.type = "integer"';
    const script = { agents: { helper: ['{"count": "many"}', '```json\n{"count": 3}\n```'] } };
    const world = await startWorld(script, { files: under('src', bundleFiles({ more })) });
    const events = (await shell(world).ok('run ./src go --json'))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    assert.deepEqual(events.find(({ kind }) => kind === 'assistant_message').payload.output, { count: 3 });
    assert.match(world.model.requests[1].text, /count: must be integer/);
  });

  it("run another folder's own bundle once it is approved", async () => {
    const project = scratch(under('.plnt/bundles/helper', bundleFiles()));
    const { ok, fails } = shell(await startWorld({ agents: { helper: ['Done.'] } }));
    const there = (line) => [...line.split(' '), '--workspace', project];
    assert.match(await fails(there('run helper go')), /plnt approve helper/);
    assert.match(await fails(there('approve helper')), /Add --yes/);
    await ok(there('approve helper --yes'));
    assert.match(await ok(there('run helper go')), /Done\./);
  });

  it("list, approve, check and give a project's MCP server, and show no token of its entry", async () => {
    const everything = { command: 'node', args: [MCP_SERVER], env: { API_KEY: 'hush-0123456789' } };
    const files = { '.mcp.json': JSON.stringify({ mcpServers: { everything } }) };
    const script = {
      agents: { coder: [call('everything__echo', { message: 'hi' }), ({ results }) => results[0].output] },
    };
    const { ok, fails } = shell(await startWorld(script, { files }));
    assert.match(await ok('mcp list'), /everything +project, not approved +none/);
    assert.match(await fails('mcp check everything'), /is not approved/);
    assert.match(await ok('approve everything --yes'), /variable API_KEY = \[secret\]/);
    assert.match(await ok('mcp check everything'), /^echo /m);
    await ok('mcp give everything');
    assert.match(await ok('run coder go', { env: { PLNT_ALLOW_MCP: '1' } }), /Echo: hi/);
    assert.match(await fails('mcp give nothing'), /There are: everything/);
  });
});
