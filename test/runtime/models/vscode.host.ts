import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { activate, ask, finished } from '../../extension/in-host.ts';
import { until } from '../../support/scratch.ts';

const PLAN = {
  kind: 'agents',
  reason: 'It needs the file.',
  agents: [{ id: 'a', role: 'Reader', bundle: null, intent: 'read', depends_on: [] }],
};
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const text = (value) => new vscode.LanguageModelTextPart(value);
const planned = () => [text(JSON.stringify(PLAN))];

let plnt, registration, script, requests;

const useModel = async (name) => {
  const settings = vscode.workspace.getConfiguration('plnt.model');
  await settings.update('provider', 'vscode', true);
  await settings.update('agents', name, true);
};

before(async () => {
  const model = {
    id: 'one',
    name: 'One',
    family: 'one',
    version: '1',
    maxInputTokens: 64_000,
    maxOutputTokens: 4000,
  };
  registration = vscode.lm.registerLanguageModelChatProvider('scripted', {
    provideLanguageModelChatInformation: () => [
      { ...model, capabilities: { toolCalling: true } },
      { ...model, id: 'sighted', capabilities: { toolCalling: true, imageInput: true } },
    ],
    provideTokenCount: async () => 1,
    async provideLanguageModelChatResponse(_model, messages, { tools }, progress) {
      requests.push({ messages, tools });
      for (const part of await script.shift()(progress)) progress.report(part);
    },
  });
  plnt = await activate();
});
after(() => registration.dispose());
beforeEach(async () => {
  requests = [];
  await plnt.shown.show(null);
  await useModel('scripted/one');
});

it('lists them with their windows', async () => {
  const { models } = await plnt.runtime.call('list_models', {});
  assert.deepEqual(
    models.find(({ id }) => id === 'scripted/one'),
    { id: 'scripted/one', name: 'One', context_tokens: 64_000 },
  );
});

it('tells the model that its arguments are nested too deeply, and goes on', async () => {
  // VS Code itself cannot pass on what is many times deeper.
  const input = JSON.parse(`{"path":${'['.repeat(500)}${']'.repeat(500)}}`);
  script = [
    planned,
    () => [new vscode.LanguageModelToolCallPart('c1', 'read_file', input)],
    () => [text('Sorry.')],
  ];
  const turn = await ask(plnt, 'what is in a.txt?');
  assert.equal(turn.reply?.text ?? turn.error, 'Sorry.');
  assert.match(requests[2].messages.at(-1).content[0].content[0].value, /nested more than 64 levels/);
});

it('completes a run with a tool call and no key, at an unknown cost', async () => {
  const reading = () => [new vscode.LanguageModelToolCallPart('c1', 'read_file', { path: 'a.txt' })];
  script = [planned, reading, () => [text('It has '), text('one line.')]];
  const turn = await ask(plnt, 'what is in a.txt?');
  assert.deepEqual(
    [turn.reply?.text ?? turn.error, turn.cost_usd, turn.tokens > 0],
    ['It has one line.', null, true],
  );
  const { messages, tools } = requests[2];
  assert.ok(tools.some(({ name, inputSchema }) => name === 'read_file' && inputSchema.properties.path));
  const [called, result] = messages.slice(-2).map(({ content }) => content[0]);
  assert.deepEqual([called.callId, result.callId], ['c1', 'c1']);
  assert.match(result.content[0].value, /the only line/);
});

it('ends the run on Stop, though the model never answers', async () => {
  script = [() => new Promise(() => {})];
  await plnt.chat.ask('wait');
  await until(() => requests.length);
  await plnt.chat.stop();
  assert.equal((await finished(plnt)).outcome, 'killed');
});

it('passes on an image only to a model that can see it', async () => {
  script = [() => []];
  const images = [{ media_type: 'image/png', base64: PIXEL }];
  const show = (model) =>
    plnt.editor('language_model_reply', {
      model,
      tools: [],
      messages: [{ role: 'user', text: 'Look.', images, calls: [], results: [] }],
    });
  await assert.rejects(show('scripted/one'), /cannot see images/);
  await show('scripted/sighted');
  assert.deepEqual(
    requests.map(({ messages }) => messages[0].content[0].mimeType),
    ['image/png'],
  );
});

it('starts afresh when a reply breaks off', async () => {
  const breaking = (progress) => {
    progress.report(text('Half'));
    throw new Error('socket hang up');
  };
  script = [planned, breaking, () => [text('Whole.')]];
  assert.equal((await ask(plnt)).reply?.text, 'Whole.');
});

for (const [kind, hint] of [
  ['NoPermissions', /Manage Language Model Access/],
  ['Blocked', /quota/],
])
  it(`names the fix for ${kind}`, async () => {
    script = [() => Promise.reject(vscode.LanguageModelError[kind]('No.'))];
    assert.match((await ask(plnt)).hint, hint);
  });

it('sends nothing to another model when the chosen one is gone', async () => {
  await useModel('elsewhere/one');
  assert.match((await ask(plnt)).error, /no language model "elsewhere\/one"/);
  assert.deepEqual(requests, []);
});
