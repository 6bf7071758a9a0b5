import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from '../../scripts/toolchain.mjs';
import { TEST_FILE } from '../../src/runtime/service/demo/known-bugs.ts';
import { EDITOR_TIMEOUT_MS, openEditor } from '../support/editor.ts';
import { call, gate, startModelServer } from '../support/model-server.ts';
import { plan } from '../support/runtime.ts';
import { read, scratch, until } from '../support/scratch.ts';

const MESSAGE = 'audit app/store.py for bugs and write tests for it';
const FINDING = '**high** `app/store.py:29`: an id is reused after a delete.';
const TESTS = 'tests/test_store.py';

function notesApi() {
  const folder = scratch();
  fs.cpSync(path.join(ROOT, 'demos/notes-api'), folder, { recursive: true });
  return folder;
}

/** Everything under `folder`: a file's text, and null for a folder. */
function contentsOf(folder) {
  const entry = (name) => [name, fs.statSync(path.join(folder, name)).isFile() ? read(folder, name) : null];
  return Object.fromEntries(fs.readdirSync(folder, { recursive: true }).map(entry));
}

const region = ({ sidebar }, name) => sidebar.getByRole('region', { name, exact: true });
const button = (scope, name) => scope.getByRole('button', { name, exact: true });

/** Waits for the reply. Where there is no sandbox, the command has to be allowed first. */
async function reply(editor) {
  const allow = button(editor.sidebar, 'Allow');
  await region(editor, 'Reply').or(allow).waitFor();
  if (await allow.isVisible()) await allow.click();
  return region(editor, 'Reply').innerText();
}

const shownAsDiff = ({ page }) =>
  page.locator('.monaco-diff-editor .view-line', { hasText: 'class NoteStoreTest' }).first().waitFor();

describe('the main job, in VS Code with the packaged extension', function () {
  this.timeout(EDITOR_TIMEOUT_MS);
  let editor, model;

  afterEach(async function () {
    if (this.currentTest.state === 'failed') await editor?.screenshot('main-job-failed');
    await editor?.close();
    await model?.close();
    editor = model = undefined;
  });

  it('goes from the palette to the accepted file, and touches the folder only on Accept', async function () {
    const reviewing = gate();
    model = await startModelServer({
      decide: [
        plan(
          { id: 'review', bundle: 'code-reviewer', intent: 'audit app/store.py for bugs' },
          { id: 'tests', bundle: 'test-writer', intent: 'write tests for it', depends_on: ['review'] },
        ),
      ],
      agents: {
        review: [call('read_file', { path: 'app/store.py' }), { text: FINDING, hold: reviewing.hold }],
        tests: [
          call('read_file', { path: 'app/store.py' }),
          call('write_file', { path: TESTS, content: TEST_FILE }),
          call('execute', { argv: ['python3', '-m', 'unittest', 'tests.test_store'] }),
          ({ results }) => `Wrote the tests: ${/FAILED \(.*\)/.exec(results[0].output)}`,
        ],
      },
      synthesize: [({ text }) => `${FINDING}\n\n${/Wrote the tests.*/.exec(text)}`],
    });
    const folder = notesApi();
    const before = contentsOf(folder);
    editor = await openEditor(this, { folder, env: model.env });
    const { page, sidebar } = editor;

    await editor.command('plnt: ask');
    await sidebar.getByRole('textbox', { name: 'Message' }).and(sidebar.locator(':focus')).waitFor();
    await page.keyboard.type(MESSAGE);
    await page.keyboard.press('Enter');

    await region(editor, 'Agent review').getByText('an id is reused').waitFor();
    assert.match(await sidebar.getByRole('figure', { name: 'Plan' }).innerText(), /review[^]*tests/);
    assert.equal(await region(editor, 'Agent review').getAttribute('data-status'), 'running');
    assert.equal(await region(editor, 'Agent tests').getAttribute('data-status'), 'waiting');
    reviewing.release();

    assert.match(await reply(editor), /an id is reused[^]*FAILED \(failures=4\)/);
    const asked = (agent) => model.requests.filter((request) => request.agent === agent);
    assert.ok(model.requests[0].text.includes(MESSAGE));
    assert.match(asked('review')[1].results[0].output, /class NoteStore/);
    assert.ok(asked('tests')[0].text.includes(FINDING));
    await shownAsDiff(editor);
    await editor.screenshot('main-job');
    assert.deepEqual(contentsOf(folder), before);

    await editor.reload();
    await region(editor, 'Reply').waitFor();
    await shownAsDiff(editor);
    assert.deepEqual(contentsOf(folder), before);

    await button(region(editor, 'Pending changes'), 'Accept all').click();
    await region(editor, 'Pending changes').waitFor({ state: 'hidden' });
    await until(() => fs.existsSync(path.join(folder, TESTS)));
    assert.deepEqual(contentsOf(folder), { ...before, [TESTS]: TEST_FILE });
  });

  it('plays the scripted demo with no key, says so, and leaves the open folder alone', async function () {
    const folder = notesApi();
    const before = contentsOf(folder);
    editor = await openEditor(this, { folder });

    await editor.command('plnt: play the scripted demo');
    await editor.sidebar.getByRole('note', { name: 'Scripted demo' }).waitFor();
    assert.match(await reply(editor), /app\/store\.py:29[^]*3 passed, 4 failed/);
    await shownAsDiff(editor);
    await editor.screenshot('scripted-demo');

    await button(region(editor, 'Pending changes'), 'Accept all').click();
    await region(editor, 'Pending changes').waitFor({ state: 'hidden' });
    assert.deepEqual(contentsOf(folder), before);
  });
});
