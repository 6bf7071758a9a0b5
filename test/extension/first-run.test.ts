import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { EDITOR_TIMEOUT_MS, openEditor } from '../support/editor.ts';
import { scratch } from '../support/scratch.ts';
import { button, dialog, pictureFailure, reply, send } from './on-screen.ts';
import { startAgents } from './scripted-agents.ts';

const filesUnder = (dir) =>
  fs
    .readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name));

describe('a first run, in VS Code', function () {
  this.timeout(EDITOR_TIMEOUT_MS);
  let editor, model, other;

  const prompt = (title) => editor.page.locator('.quick-input-title', { hasText: title }).waitFor();

  before(async function () {
    [model, other] = await Promise.all([startAgents(), startAgents({ wire: 'chat', key: 'sk-other-key' })]);
    editor = await openEditor(this, { env: { ANTHROPIC_BASE_URL: model.url }, untrusted: true });
  });
  afterEach(function () {
    return pictureFailure(this, editor);
  });
  after(async () => {
    await editor?.close();
    await Promise.all([model?.close(), other?.close()]);
  });

  it('refuses a wrong key and names the fix, then takes the right one and writes it nowhere', async () => {
    await editor.command('plnt: ask');
    const key = editor.sidebar.getByLabel('Anthropic API key');
    await key.fill('sk-wrong');
    await button(editor.sidebar, 'Connect').click();
    assert.match(await editor.sidebar.getByRole('alert').innerText(), /401[^]*Paste the whole key/);
    await editor.screenshot('first-run-wrong-key');

    await key.fill(` ${model.key} `);
    await button(editor.sidebar, 'Connect').click();
    await key.waitFor({ state: 'detached' });
    const written = [...filesUnder(editor.home), ...filesUnder(path.join(editor.profile, 'data'))];
    assert.deepEqual(
      written.filter((file) => fs.readFileSync(file).includes(model.key)),
      [],
    );
  });

  it('offers to open a folder when there is none, and still chats', async () => {
    await button(editor.sidebar, 'Open folder').waitFor();
    await send(editor, 'hi');
    assert.match(await reply(editor), /Hello there/);
  });

  it('puts the cursor into the message box on "plnt: ask"', async () => {
    await editor.command('View: Show Explorer');
    await editor.command('plnt: ask');
    await editor.sidebar.locator('textarea:focus').waitFor();
    await editor.page.keyboard.type('typed at once');
    assert.equal(await editor.sidebar.locator('textarea').inputValue(), 'typed at once');
  });

  it("fills the parent's slot from what the provider offers", async () => {
    await editor.command('plnt: select model');
    await prompt('Select model');
    await editor.screenshot('select-model');
    await editor.pick('Parent');
    await prompt('Model for: Parent');
    await editor.answer('claude-opus-5-6');
    await editor.page.locator('.quick-input-widget').waitFor({ state: 'hidden' });
    await send(editor, 'hi');
    await reply(editor);
    assert.equal(model.requests.at(-1).body.model, 'claude-opus-5-6');
  });

  it('connects another server, which gets its own key and none of the old settings', async () => {
    async function connect(key) {
      await editor.pick('OpenAI-compatible server');
      await prompt('address');
      await editor.answer(other.env.PLNT_MODEL_URL);
      await prompt('API key');
      await editor.answer(key);
    }
    await editor.command('plnt: select model');
    await connect('');
    assert.match(await dialog(editor).innerText(), /key/i);
    await button(dialog(editor), 'Try Again').click();
    await connect(other.key);
    await prompt(': model');
    await editor.answer(other.env.PLNT_MODEL);
    await editor.toast(`plnt now uses ${other.env.PLNT_MODEL}`).waitFor();

    await send(editor, 'hi');
    await reply(editor);
    assert.equal(other.requests.at(-1).body.model, other.env.PLNT_MODEL);
  });

  it('checks the model, and gives each failure its fix', async () => {
    // This model answers with small talk whatever it is asked, and so calls no tool.
    await editor.command('plnt: check model');
    const report = await dialog(editor).innerText();
    await editor.screenshot('check-model');
    assert.match(report, /✓ reachable/);
    assert.match(report, /✗ tool calls: .+\nFix: .+/);
    assert.match(report, /plnt\.model\.contextTokens/);
    await editor.page.keyboard.press('Escape');
  });

  it('asks for trust in an untrusted folder, and works once it is given', async () => {
    await editor.open(scratch({ 'a.txt': 'a\n' }));
    await editor.page.getByRole('tab', { name: 'plnt' }).click();
    await button(editor.sidebar, 'Manage workspace trust').click();
    await editor.screenshot('untrusted');
    await editor.page
      .locator('.workspace-trust-editor')
      .getByRole('button', { name: /^Trust/ })
      .first()
      .click();
    await button(editor.sidebar, 'Manage workspace trust').waitFor({ state: 'detached' });
    await send(editor, 'hi');
    assert.match(await reply(editor), /Hello there/);
  });
});
