import assert from 'node:assert/strict';
import fs from 'node:fs';
import * as vscode from 'vscode';
import { call, gate } from '../../support/model-server.ts';
import { put, read, scratch, until } from '../../support/scratch.ts';
import {
  activate,
  ask,
  closeEditors,
  command,
  connect,
  finished,
  folder,
  openDocument,
  replaceLine,
  tabs,
} from '../in-host.ts';
import { create, editLine, numbered, startAgents } from '../scripted-agents.ts';

let plnt, model;

const pending = () => plnt.shown.changes.files.map(({ path }) => path);
const row = (path) => ({ files: plnt.shown.changes.files.filter((file) => file.path === path) });
const activeTab = () => vscode.window.tabGroups.activeTabGroup.activeTab;
const textOf = async (uri) => (await vscode.workspace.openTextDocument(uri)).getText();

/** Waits for the diff of `name` to be the active editor and to read `text`, and gives its right side. */
const inDiff = (name, text) =>
  until(() => {
    const editor = vscode.window.activeTextEditor;
    const { uri } = editor?.document ?? {};
    const shows = uri?.scheme === 'plnt-review' && uri.path.endsWith(`/${name}`);
    return shows && (text === undefined || editor.document.getText() === text) && editor;
  }, `the diff of ${name}`);

async function propose(files, agents) {
  put(folder, files);
  model.plan(agents);
  const turn = await ask(plnt);
  assert.equal(turn.outcome, 'ok', turn.error);
  await until(
    () => tabs().some(({ input }) => input?.modified?.scheme === 'plnt-review'),
    'the diff to open',
  );
}

async function focusDiff(name) {
  await plnt.review.diffs.openFile(row(name).files[0]);
  return inDiff(name);
}

before(async () => {
  [plnt, model] = await Promise.all([activate(), startAgents()]);
  await connect(plnt, model);
});
after(() => model.close());
afterEach(async () => {
  await closeEditors();
  await plnt.shown.show(null);
});

describe('a run that ends with changes', () => {
  it('opens a diff and leaves the file alone, and the diff closes once it is accepted', async () => {
    await propose({ 'one.txt': numbered(40) }, { coder: [editLine('one.txt', 35, 'agent')] });
    const { original, modified } = activeTab().input;
    assert.equal(await textOf(original), numbered(40));
    assert.equal(await textOf(modified), numbered(40, { 35: 'agent' }));
    assert.equal(read(folder, 'one.txt'), numbered(40));

    await command('acceptAll');
    assert.equal(read(folder, 'one.txt'), numbered(40, { 35: 'agent' }));
    await until(() => tabs().length === 0);
  });

  it('decides nothing for a click on a bar that was withdrawn', async () => {
    await propose({ 'bar.txt': numbered(3) }, { coder: [editLine('bar.txt', 1, 'agent')] });
    await focusDiff('bar.txt');
    await command('bar.reject', {});
    await plnt.shown.refresh();
    assert.deepEqual(pending(), ['bar.txt']);
  });

  it('leaves the focus in the file that the user is typing in', async () => {
    put(folder, { 'typing.txt': 'mine\n' });
    const { document } = await vscode.window.showTextDocument(await openDocument('typing.txt'));
    await replaceLine(document, 1, 'still typing');
    await propose({}, { coder: [create('beside.txt', 'new\n')] });
    assert.equal(vscode.window.activeTextEditor.document, document);
    assert.equal(vscode.window.tabGroups.all.length, 2);
  });
});

describe('an unsaved buffer', () => {
  it('is what the agent reads, takes the accepted edit, and stays unsaved', async () => {
    put(folder, { 'buffer.txt': numbered(2) });
    const editor = await vscode.window.showTextDocument(await openDocument('buffer.txt'));
    await editor.edit((change) => change.insert(new vscode.Position(2, 0), 'unsaved third\n'));
    editor.selection = new vscode.Selection(2, 4, 2, 4);
    await propose(
      {},
      { coder: [call('read_file', { path: 'buffer.txt' }), editLine('buffer.txt', 1, 'agent')] },
    );
    assert.match(
      model.requests.findLast(({ results }) => results[0]?.tool === 'read_file').results[0].output,
      /unsaved third/,
    );

    await command('acceptAll');
    assert.equal(editor.document.getText(), 'agent\nline 2\nunsaved third\n');
    assert.equal(editor.document.isDirty, true);
    assert.deepEqual([editor.selection.active.line, editor.selection.active.character], [2, 4]);
    assert.equal(read(folder, 'buffer.txt'), numbered(2));

    await command('undo');
    assert.equal(editor.document.getText(), 'line 1\nline 2\nunsaved third\n');
  });

  it('is not edited once its text has moved', async () => {
    put(folder, { 'moved.txt': 'a\n' });
    const document = await openDocument('moved.txt');
    await replaceLine(document, 1, 'b');
    const input = { folder, path: 'moved.txt', expected: 'a\n', text: 'c\n' };
    assert.equal(await plnt.editor('edit_buffer', input), false);
    assert.equal(document.getText(), 'b\n');
  });

  for (const [name, before, text] of [
    ['CRLF', 'a\r\nb\r\nc\r\n', 'a\r\nx\r\ny\r\nc\r\nd'],
    ['no final newline', 'a\nb', 'b\n😀'],
    ['emptied', 'a\nb\n', ''],
  ]) {
    it(`gets exactly the new text: ${name}`, async () => {
      put(folder, { [`${name}.txt`]: `\ufeffz${before.slice(1)}` });
      const document = await openDocument(`${name}.txt`);
      await replaceLine(document, 1, 'a');
      assert.equal(
        await plnt.editor('edit_buffer', { folder, path: `${name}.txt`, expected: before, text }),
        true,
      );
      assert.equal(document.getText(), text);
    });
  }

  it('is found when the folder is reached through a link, and not from a neighbouring folder', async () => {
    put(folder, { 'pkg/a.txt': 'a\n', 'pkg2/a.txt': 'a\n' });
    for (const name of ['pkg/a.txt', 'pkg2/a.txt']) await replaceLine(await openDocument(name), 1, name);
    const link = `${scratch()}/link`;
    fs.symlinkSync(`${folder}/pkg`, link, 'junction');
    assert.deepEqual(await plnt.editor('unsaved_buffers', { folder: link }), [
      { path: 'a.txt', text: 'pkg/a.txt\n' },
    ]);
  });
});

describe('hunks', () => {
  const three = (name) => ({ coder: [5, 15, 25].map((line) => editLine(name, line, `agent ${line}`)) });

  it('lands the first and third, and tells the agent of the rejected second', async () => {
    await propose({ 'three.txt': numbered(30) }, three('three.txt'));
    await focusDiff('three.txt');
    await command('acceptHunk');
    await until(() => vscode.window.activeTextEditor.selection.active.line === 14);
    await command('rejectHunk');
    await inDiff('three.txt', numbered(30, { 5: 'agent 5', 25: 'agent 25' }));
    await until(() => vscode.window.activeTextEditor.selection.active.line === 24);
    await command('acceptHunk');
    assert.equal(read(folder, 'three.txt'), numbered(30, { 5: 'agent 5', 25: 'agent 25' }));

    model.plan({ coder: [] });
    await ask(plnt, 'and now?');
    assert.match(model.requests.at(-1).text, /rejected[^]*three\.txt/i);
    assert.deepEqual(pending(), []);
  });

  it('takes the hunk at the cursor in a file whose lone carriage returns the editor shows as line ends', async () => {
    const text = (changed) => numbered(8, { 1: 'a\rb\rc\rd\re', ...changed });
    await propose(
      { 'cr.txt': text() },
      { coder: [editLine('cr.txt', 3, 'third'), editLine('cr.txt', 7, 'seventh')] },
    );
    const editor = await focusDiff('cr.txt');
    assert.equal(editor.document.lineAt(6).text, 'third');
    editor.selection = new vscode.Selection(6, 0, 6, 0);
    await command('acceptHunk');
    assert.equal(read(folder, 'cr.txt'), text({ 3: 'third' }));
  });

  it('steps through the changes across files, in both directions', async () => {
    const files = { 'walk-a.txt': numbered(30), 'walk-b.txt': numbered(30) };
    await propose(files, {
      coder: [
        editLine('walk-a.txt', 5, 'x'),
        editLine('walk-a.txt', 20, 'x'),
        editLine('walk-b.txt', 9, 'x'),
      ],
    });
    await focusDiff('walk-a.txt');
    for (const [step, name, line] of [
      ['nextChange', 'walk-a.txt', 20],
      ['nextChange', 'walk-b.txt', 9],
      ['nextChange', 'walk-a.txt', 5],
      ['previousChange', 'walk-b.txt', 9],
      ['previousChange', 'walk-a.txt', 20],
    ]) {
      await command(step);
      await until(async () => (await inDiff(name)).selection.active.line === line - 1, `${name}:${line}`);
    }
  });

  it('moves on to the next file when one is decided, and brings a rejected one back', async () => {
    await propose({}, { coder: [create('next-a.txt', 'a\n'), create('next-b.txt', 'b\n')] });
    await focusDiff('next-a.txt');
    await command('rejectFile');
    await inDiff('next-b.txt');
    assert.deepEqual(pending(), ['next-b.txt']);
    await command('undo');
    assert.deepEqual(pending(), ['next-a.txt', 'next-b.txt']);
    assert.equal(fs.existsSync(`${folder}/next-a.txt`), false);
  });

  it('lands nothing that an agent wrote after the user looked', async () => {
    put(folder, { 'late.txt': numbered(40) });
    const { hold, release } = gate();
    model.plan({ coder: [editLine('late.txt', 5, 'seen'), { ...editLine('late.txt', 30, 'unseen'), hold }] });
    await plnt.chat.ask('change it');
    await until(() => pending().length === 1);
    const seen = row('late.txt');
    await focusDiff('late.txt');
    release();
    await finished(plnt);
    await inDiff('late.txt', numbered(40, { 5: 'seen', 30: 'unseen' }));

    await command('acceptFile', seen);
    assert.equal(read(folder, 'late.txt'), numbered(40, { 5: 'seen' }));
  });

  it("rejects one agent's work and keeps the other's", async () => {
    await propose(
      { 'two.txt': numbered(30) },
      { first: [editLine('two.txt', 5, 'one')], second: [editLine('two.txt', 25, 'two')] },
    );
    await command('rejectAgent', { ...row('two.txt'), agent: 'second' });
    await command('acceptAll');
    assert.equal(read(folder, 'two.txt'), numbered(30, { 5: 'one' }));
  });
});

describe("the user's own edits", () => {
  it('show on both sides of an open diff, typed or written by another program', async () => {
    await propose({ 'live.txt': numbered(40) }, { coder: [editLine('live.txt', 35, 'agent')] });
    await focusDiff('live.txt');
    put(folder, { 'live.txt': numbered(40, { 1: 'on disk' }) });
    await inDiff('live.txt', numbered(40, { 1: 'on disk', 35: 'agent' }));
    await replaceLine(await openDocument('live.txt'), 2, 'typed');
    const { modified } = tabs().find(({ input }) => input?.modified).input;
    await until(
      async () => (await textOf(modified)) === numbered(40, { 1: 'on disk', 2: 'typed', 35: 'agent' }),
    );
  });

  it('are merged when they are made during the run, on another line', async () => {
    put(folder, { 'during.txt': numbered(40) });
    const { hold, release } = gate();
    model.plan({ coder: [editLine('during.txt', 35, 'agent'), { text: 'All done.', hold }] });
    await plnt.chat.ask('change it');
    await until(() => pending().length === 1);
    const document = await openDocument('during.txt');
    await replaceLine(document, 2, 'mine');
    await document.save();
    release();
    await finished(plnt);
    await command('acceptAll');
    assert.equal(read(folder, 'during.txt'), numbered(40, { 2: 'mine', 35: 'agent' }));
  });

  async function clash(name) {
    await propose(
      { [name]: numbered(40) },
      { coder: [editLine(name, 5, 'agent 5'), editLine(name, 35, 'agent 35')] },
    );
    put(folder, { [name]: numbered(40, { 35: 'mine' }) });
    await command('acceptAll');
    assert.equal(read(folder, name), numbered(40, { 35: 'mine' }));
    assert.equal(row(name).files[0].conflict, true);
  }

  async function openMerge(name) {
    await command('resolveConflict', row(name));
    await until(() => activeTab()?.input?.modified?.scheme === 'plnt-merge');
    return vscode.workspace.openTextDocument(activeTab().input.modified);
  }

  it('make a conflict on the same line, which is resolved on a scratch document', async () => {
    await clash('clash.txt');
    const merged = await openMerge('clash.txt');
    await replaceLine(merged, 35, 'both');
    await merged.save();
    assert.equal(read(folder, 'clash.txt'), numbered(40, { 35: 'mine' }));

    await command('acceptMerge');
    assert.equal(read(folder, 'clash.txt'), numbered(40, { 5: 'agent 5', 35: 'both' }));
    assert.deepEqual(pending(), []);
    await until(() => tabs().length === 0);
  });

  it('survive a merge that began before them, and so does the merged text', async () => {
    await clash('race.txt');
    const merged = await openMerge('race.txt');
    await replaceLine(merged, 35, 'both');
    put(folder, { 'race.txt': numbered(40, { 20: 'later', 35: 'mine' }) });
    await command('acceptMerge');
    assert.match(read(folder, 'race.txt'), /later/);
    assert.equal(merged.lineAt(34).text, 'both');
  });

  it('can be handed back to an agent to redo its change on', async () => {
    await clash('redo.txt');
    model.plan({
      coder: [call('edit_file', { path: 'redo.txt', old_text: 'mine\n', new_text: 'mine, and agent\n' })],
    });
    await command('redoConflict', row('redo.txt'));
    assert.match((await finished(plnt)).user.text, /redo\.txt/);
    await command('acceptAll');
    assert.match(read(folder, 'redo.txt'), /^mine, and agent$/m);
  });
});

describe('the scripted demo', () => {
  it('is reviewed in its own folder, and writes nothing into the open one', async () => {
    const before = fs.readdirSync(folder);
    await plnt.chat.playDemo();
    await finished(plnt);
    const [path] = pending();
    await command('acceptAll');
    assert.equal(fs.existsSync(`${plnt.shown.session.folder}/${path}`), true);
    assert.deepEqual(fs.readdirSync(folder), before);
  });
});
