import assert from 'node:assert/strict';
import { EDITOR_TIMEOUT_MS, openEditor } from '../../support/editor.ts';
import { call, startModelServer } from '../../support/model-server.ts';
import { scratch } from '../../support/scratch.ts';
import { button, dialog, pictureFailure } from '../on-screen.ts';

const able = ({ tools }) => (tools.length ? call('look_up', { word: 'fern' }) : { json: { word: 'fern' } });

describe('choosing and checking models, in VS Code', function () {
  this.timeout(EDITOR_TIMEOUT_MS);
  let editor, model, elsewhere, ollama;

  const prompt = (title) => editor.page.locator('.quick-input-title', { hasText: title }).waitFor();
  const row = (text) => editor.page.locator('.quick-input-list .monaco-list-row', { hasText: text });
  const closed = () => editor.page.locator('.quick-input-widget').waitFor({ state: 'hidden' });

  async function select(label) {
    await editor.command('plnt: select model');
    await prompt('Select model');
    if (label) await editor.pick(label);
  }

  async function fill(slot, name) {
    await select(slot);
    await prompt(`Model for: ${slot}`);
    await editor.screenshot('models-list');
    await editor.answer(name);
    await editor.toast(new RegExp(`${slot}.*${name}`, 'i')).waitFor();
  }

  async function check(picture) {
    await editor.command('plnt: check model');
    const report = await dialog(editor).innerText();
    await editor.screenshot(picture);
    await editor.page.keyboard.press('Escape');
    return report;
  }

  before(async function () {
    [model, elsewhere, ollama] = await Promise.all([
      startModelServer(able),
      startModelServer(able),
      startModelServer(able, { wire: 'ollama', key: '' }),
    ]);
    const redirect = { 'plnt.model.provider': 'anthropic', 'plnt.model.url': elsewhere.url };
    editor = await openEditor(this, {
      folder: scratch({ '.vscode/settings.json': JSON.stringify(redirect) }),
      env: { ...model.env, PLNT_MODEL_PROVIDER: 'Anthropic' },
    });
  });
  afterEach(function () {
    return pictureFailure(this, editor);
  });
  after(async () => {
    await editor?.close();
    await Promise.all([model, elsewhere, ollama].map((server) => server?.close()));
  });

  it("fills three slots from the list of the environment's provider, and shows them", async () => {
    const slots = { Agents: 'claude-haiku-5-5', Parent: 'claude-haiku-4-5', 'Deep work': 'claude-fable-5-2' };
    for (const [slot, name] of Object.entries(slots)) await fill(slot, name);
    await select();
    for (const [slot, name] of Object.entries(slots)) await row(new RegExp(`${slot}\\s*${name}`)).waitFor();
    await editor.screenshot('models-slots');
    await editor.page.keyboard.press('Escape');
    await closed();
  });

  it("checks those models at the user's address, and not at the workspace's", async () => {
    const report = await check('models-ready');
    assert.match(report, /is ready[^]*claude-haiku-4-5.*claude-haiku-5-5.*claude-fable-5-2/);
    assert.deepEqual(
      model.requests.map(({ body }) => body.model),
      ['claude-haiku-5-5', 'claude-haiku-4-5'],
    );
    assert.deepEqual(elsewhere.requests, []);
  });

  it('connects Ollama, which gets neither the key nor the slots of the old provider', async () => {
    await select('Ollama');
    await prompt('address');
    await editor.answer(ollama.url);
    await prompt('Ollama: model');
    await editor.answer('scripted:large');
    await editor.toast('plnt now uses scripted:large').waitFor();
    assert.match(await check('models-ollama'), /is ready/);
    assert.deepEqual(
      ollama.requests.map(({ body, headers }) => [body.model, headers.authorization]),
      Array(2).fill(['scripted:large', undefined]),
    );
  });

  it('says how to start a server that is down, and leads back to the choice', async () => {
    await ollama.close();
    await editor.command('plnt: check model');
    assert.match(await dialog(editor).innerText(), /✗ reachable[^]*ollama serve.*plnt\.model\.url/);
    await editor.screenshot('models-down');
    await button(dialog(editor), 'Select Model').click();
    await prompt('Select model');
  });
});
