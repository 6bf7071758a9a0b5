import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import axe from 'axe-core';
import {
  bundleFiles,
  documented,
  documentedAgents,
  documentedNote,
  MCP_SERVER,
  needSandbox,
  under,
} from '../../support/bundles.ts';
import { again, EDITOR_TIMEOUT_MS, openEditor } from '../../support/editor.ts';
import { call, startModelServer } from '../../support/model-server.ts';
import { processesWith } from '../../support/processes.ts';
import { put, read, scratch, until } from '../../support/scratch.ts';
import { button, dialog, pictureFailure, region } from '../on-screen.ts';

const HOSTILE = '<img src=x onerror=alert(1)> [run](command:plnt.stop)';
const SCHEMA = {
  type: 'object',
  required: ['team'],
  properties: {
    team: { type: 'string', description: 'Whose tickets it reads.' },
    limit: { type: 'integer', minimum: 1, default: 10, description: 'The most tickets in one answer.' },
    order: { enum: ['newest', 'oldest'], default: 'newest' },
    drafts: { type: 'boolean', default: false, description: 'Count drafts too.' },
    states: { type: 'array', items: { enum: ['open', 'closed'] }, default: ['open'] },
    labels: { type: 'array', items: { type: 'string' } },
    weights: { type: 'object' },
  },
};

describe('the Agents view, in VS Code with the packaged extension', function () {
  this.timeout(EDITOR_TIMEOUT_MS);
  needSandbox();
  let editor, model, folder, view;

  const entry = (section, name) =>
    view
      .getByRole('navigation')
      .getByRole('region', { name: section, exact: true })
      .locator('.entry', { hasText: name });
  const page = (name) => view.getByRole('article', { name, exact: true });
  const record = (name) => JSON.parse(read(editor.home, `tenants/local/bundles/${name}/.install.json`));
  const installed = (name) => fs.existsSync(path.join(editor.home, 'tenants/local/bundles', name));
  const asked = (text) => editor.page.locator('.quick-input-widget').getByText(text).first().waitFor();

  async function open(section, name) {
    await editor.command('plnt: show agents');
    await entry(section, name).click();
  }

  async function chooseFolder(name) {
    // A view that takes the focus late closes an open quick pick.
    await again(async (timeout) => {
      await editor.command('plnt: install an agent');
      await editor.page.locator('.quick-input-list').getByText('From a folder…').click({ timeout });
    });
    await asked('Choose a folder');
    await editor.page.locator('.quick-input-list').getByText(name, { exact: true }).waitFor();
    await editor.page.locator('.quick-input-box input').fill(`${folder}/${name}/`);
    await editor.page
      .locator('.quick-input-list')
      .getByText(name, { exact: true })
      .waitFor({ state: 'hidden' });
    await button(editor.page.locator('.quick-input-widget'), 'OK').click();
    await page(name).waitFor();
  }

  /** Sends a message to the agent on show, and returns the reply. */
  async function use(name, text, allow = false) {
    await button(page(name), 'Use in Chat').click();
    const box = editor.sidebar
      .getByRole('combobox', { name: 'Message' })
      .or(editor.sidebar.getByRole('textbox', { name: 'Message' }));
    await editor.sidebar.getByRole('article').first().waitFor({ state: 'detached' });
    await editor.sidebar.getByText(name).first().waitFor();
    await box.fill(text);
    await box.press('Enter');
    if (allow) await button(editor.sidebar, 'Allow').click();
    return region(editor, 'Reply').innerText();
  }

  before(async function () {
    const echo = [call('everything__echo', { message: 'hi' }), ({ results }) => results[0].output];
    model = await startModelServer({ agents: { ...documentedAgents(), coder: echo } });
    folder = scratch({
      ...documented().files,
      ...under(
        'tickets',
        bundleFiles({ name: 'tickets', files: { 'config_schema.json': JSON.stringify(SCHEMA) } }),
      ),
      ...under('.plnt/bundles/broken', bundleFiles({ name: 'broken', runtime: 'max_step = 3' })),
      '.claude/agents/debugger.md': `---\ndescription: ${HOSTILE}\ntools: Read, WebFetch\n---\nFind the cause.\n`,
      '.claude/skills/releases/SKILL.md': '---\ndescription: How a release is made.\n---\nTag it.\n',
      '.vscode/mcp.json': JSON.stringify({
        servers: { everything: { command: 'node', args: [MCP_SERVER] } },
      }),
    });
    editor = await openEditor(this, { folder, env: model.env, settings: { 'window.dialogStyle': 'custom' } });
    view = editor.tab;
  });
  afterEach(function () {
    return pictureFailure(this, editor);
  });
  after(async () => {
    await editor?.close();
    await model?.close();
  });

  it('starts no process until it is opened, and then lists all that the project brings', async () => {
    await editor.command('plnt: forget the API key');
    await editor.toast('No key is stored').waitFor();
    const isStarted = () => processesWith(editor.profile, 'runtime.js').length > 0;
    assert.equal(isStarted(), false);
    await editor.command('plnt: show agents');
    await entry('Installed', 'coder').waitFor();
    assert.equal(isStarted(), true);
    await entry('Skills', 'How a release is made.').waitFor();
    await entry('MCP servers', 'not approved').waitFor();
    await entry('Available', HOSTILE).waitFor();
    assert.equal(await view.locator('img').count(), 0);
    await editor.screenshot('agents-first');
  });

  it("names a broken bundle's file, line and fix, opens it there, and notices the repair", async () => {
    await open('Problems', 'broken/skill.toml');
    await view.getByRole('main').getByText('The table [runtime] takes').waitFor();
    await editor.screenshot('agents-problem');
    await button(view, '.plnt/bundles/broken/skill.toml:7').click();
    await editor.page.locator('.statusbar').getByText('Ln 7, Col 1').waitFor();
    const squiggle = editor.page.locator('.monaco-editor .squiggly-error');
    await squiggle.waitFor();
    put(folder, under('.plnt/bundles/broken', bundleFiles({ name: 'mended' })));
    await squiggle.waitFor({ state: 'detached' });
    await editor.command('plnt: show agents');
    await entry('This project', 'mended').waitFor();
  });

  it('makes a new agent, which runs once it is approved and is asked about again when it changes', async () => {
    await editor.command('plnt: new agent');
    await asked('Its name');
    await editor.page.locator('.quick-input-box input').fill('coder');
    await asked('There is already an agent "coder".');
    await editor.answer('guide');
    await editor.pick('Instructions only');
    await editor.pick('For this project');
    await editor.toast('guide is ready').waitFor();
    await open('This project', 'guide');
    await editor.screenshot('agents-unapproved');
    await button(page('guide'), 'Approve').click();
    await button(page('guide'), 'Withdraw Approval').waitFor();
    assert.match(await use('guide', 'what does this project do?'), /It says:.*Tea and tea/s);
    put(folder, { '.plnt/bundles/guide/prompt.md': 'Something else.' });
    await button(page('guide'), 'Approve').waitFor();
  });

  it("runs the docs' bundle with Python tools, and offers an upgrade when its source changes", async () => {
    await chooseFolder('word-counter');
    await button(page('word-counter'), 'Install').click();
    assert.match(await use('word-counter', 'which words?'), /Counted \{.tea.: 3, .and.: 2\}/);
    put(folder, {
      'word-counter/skill.toml': read(folder, 'word-counter/skill.toml').replace('1.0.0', '1.1.0'),
    });
    await editor.command('plnt: upgrade an agent');
    await editor.pick('word-counter');
    await page('word-counter').getByText('1.1.0', { exact: true }).waitFor();
  });

  it("runs the docs' bundle with TypeScript tools once its secret is set, and holds its change for review", async () => {
    await chooseFolder('note-taker');
    await button(page('note-taker'), 'Install').click();
    await entry('Secrets', 'missing').waitFor();
    await editor.screenshot('agents-secret');
    await button(page('note-taker'), 'Set SIGNING_KEY…').click();
    await asked('Its value');
    assert.equal(await editor.page.locator('.quick-input-box input').getAttribute('type'), 'password');
    await editor.answer('example-key');
    await entry('Secrets', 'missing').waitFor({ state: 'detached' });
    assert.match(await use('note-taker', 'note the release'), /Noted: \{.added.:true\}/);
    assert.equal(fs.existsSync(path.join(folder, 'NOTES.md')), false);
    await editor.command('plnt: accept all changes');
    await until(
      () => fs.existsSync(path.join(folder, 'NOTES.md')) && read(folder, 'NOTES.md') === documentedNote(),
    );
  });

  it('asks for settings in a form made from the schema, and stores only what was changed', async () => {
    await chooseFolder('tickets');
    const field = (name) => page('tickets').getByLabel(name, { exact: true });
    await button(page('tickets'), 'Install').click();
    await page('tickets').getByText('team: required').waitFor();
    assert.equal(await field('Team').getAttribute('aria-invalid'), 'true');
    await field('Team').fill('web');
    await button(page('tickets'), 'Install').click();
    await button(page('tickets'), 'Save').waitFor();
    assert.deepEqual(record('tickets@1.0.0').given, { team: 'web' });

    await field('Limit').fill('1,5');
    await page('tickets').getByText('Write a number').waitFor();
    await field('Limit').fill('0');
    await field('Order').selectOption('oldest');
    await field('Drafts').check();
    await field('closed').check();
    await field('Labels').fill('bug\n ui \n');
    await field('Weights').fill('{"bug": 2}');
    await button(page('tickets'), 'Save').click();
    await page('tickets').getByText('limit: must be >= 1').waitFor();
    await editor.screenshot('agents-form');
    await button(page('tickets'), 'Reset Limit').click();
    await button(page('tickets'), 'Save').click();
    await page('tickets').getByText('Saved.').waitFor();
    assert.deepEqual(record('tickets@1.0.0').given, {
      team: 'web',
      order: 'oldest',
      drafts: true,
      states: ['open', 'closed'],
      labels: ['bug', 'ui'],
      weights: { bug: 2 },
    });
  });

  it('installs a Markdown agent, and disables, enables, mends and uninstalls it', async () => {
    await open('Available', 'debugger');
    await page('debugger').getByText('plnt has no tool like WebFetch').waitFor();
    await button(page('debugger'), 'Install').click();
    await button(page('debugger'), 'Disable').click();
    await entry('Installed', 'disabled').waitFor();
    await editor.command('plnt: enable an agent');
    await editor.pick('debugger');
    await button(page('debugger'), 'Disable').waitFor();

    put(editor.home, { 'tenants/local/bundles/debugger@1.0.0/prompt.md': 'Tampered.' });
    await open('Installed', 'altered');
    await button(page('debugger'), 'Install Again…').click();
    await button(page('debugger'), 'Install').click();
    await button(page('debugger'), 'Use in Chat').waitFor();
    await button(page('debugger'), 'Uninstall').click();
    await button(dialog(editor), 'Uninstall').click();
    await entry('Available', 'debugger').waitFor();
    assert.equal(installed('debugger@1.0.0'), false);
  });

  it("approves the project's MCP server from the palette, lists its tools and gives it to coder", async () => {
    await editor.command("plnt: approve a project's agent or MCP server");
    await editor.pick('everything');
    await dialog(editor).getByText(MCP_SERVER).waitFor();
    await button(dialog(editor), 'Approve').click();
    await editor.command('plnt: check an MCP server');
    await editor.pick('everything');
    await editor.page
      .getByText(/^everything works, and has \d+ tools/)
      .first()
      .waitFor();
    await open('MCP servers', 'everything');
    await button(page('everything'), 'List Tools').click();
    await page('everything').getByText('echo', { exact: true }).waitFor();
    await page('everything').getByLabel('coder', { exact: true }).click();
    await until(() => record('coder@1.0.0').servers.includes('everything'));
    await editor.screenshot('agents-server');
    await entry('Installed', 'coder').click();
    assert.match(await use('coder', 'say hi', true), /Echo: hi/);
  });

  it("makes an agent of the user's own, and offers to upgrade it on a save", async () => {
    await editor.command('plnt: new agent');
    await asked('Its name');
    await editor.answer('mine');
    await editor.pick('With Python tools');
    await editor.pick('For me');
    await editor.toast('mine is ready').waitFor();
    await editor.page.keyboard.type('Be brief. ');
    await editor.command('File: Save');
    await button(editor.toast('The source of mine has changed'), 'Upgrade').click();
    await until(
      () =>
        installed('mine@0.1.0') &&
        read(editor.home, 'tenants/local/bundles/mine@0.1.0/prompt.md').startsWith('Be brief.'),
    );
  });

  it("adds a server of the user's own, and gives it and its secret from the palette", async () => {
    await editor.command('plnt: edit MCP servers');
    await editor.page.locator('.statusbar').getByText('JSON with Comments').waitFor();
    const own = { command: 'node', args: [MCP_SERVER], env: { TOKEN: '${input:own-token}' } };
    put(editor.home, {
      'mcp.json': read(editor.home, 'mcp.json').replace(
        '// "files"',
        `"own": ${JSON.stringify(own)},\n// "files"`,
      ),
    });
    await editor.command('plnt: set a secret');
    await editor.pick('OWN_TOKEN');
    await asked('Its value');
    await editor.answer('hush-hush');
    await until(() => read(editor.home, 'tenants/local/secrets.json').includes('hush-hush'));
    await editor.command('plnt: check an MCP server');
    await editor.pick('own');
    await editor.toast('own works').waitFor();
    await editor.command('plnt: give MCP servers to an agent');
    await editor.pick('mine');
    await editor.pick('own');
    await button(editor.page.locator('.quick-input-widget'), 'OK').click();
    await until(() => record('mine@0.1.0').servers.join() === 'own');
  });

  it('comes back after a reload, follows the setting for Python, and fits 300 pixels with no fault that axe finds in any theme', async () => {
    await open('Installed', 'word-counter');
    await page('word-counter').waitFor();
    put(path.join(editor.profile, 'data/Machine'), { 'settings.json': '{ "plnt.python": "/no/python" }' });
    await editor.reload();
    await page('word-counter')
      .getByText('/no/python')
      .waitFor({ timeout: EDITOR_TIMEOUT_MS / 2 });
    await entry('Installed', 'tickets').click();
    const body = view.locator('body');
    await body.evaluate(`void (() => { ${axe.source} })()`);
    for (const theme of ['light', 'high-contrast', 'dark']) {
      await editor.theme(theme);
      await editor.screenshot(`agents-${theme}`);
      const { violations } = await body.evaluate(() => window.axe.run(document, { preload: false }));
      assert.deepEqual(
        violations.map(({ id, nodes }) => [id, nodes[0].html]),
        [],
        theme,
      );
    }
    await editor.command('View: Close Primary Side Bar');
    await editor.page.setViewportSize({ width: 348, height: 900 });
    await button(view, 'All agents').waitFor();
    await editor.screenshot('agents-narrow');
    assert.ok(await view.getByRole('main').evaluate((main) => main.scrollWidth <= main.clientWidth));
    await button(view, 'All agents').click();
    await entry('Installed', 'coder').waitFor();
    await editor.screenshot('agents-narrow-list');
  });
});
