import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import * as vscode from 'vscode';
import { call, gate } from '../support/model-server.ts';
import { put, scratch, until } from '../support/scratch.ts';
import { activate, ask, command, closeEditors, connect, finished, folder, openDocument } from './in-host.ts';
import { create, startAgents } from './scripted-agents.ts';

let plnt, model;

const setByUser = (name, value) => vscode.workspace.getConfiguration('plnt').update(name, value, true);

async function stall(steps = []) {
  model.plan({ coder: [...steps, { text: 'Working', stall: true }] });
  const count = model.requests.length + steps.length + 2;
  await plnt.chat.ask('work on it');
  await until(() => model.requests.length === count);
  return model.requests.at(-1);
}

before(async () => ([plnt, model] = await Promise.all([activate(), startAgents()])));
after(() => model.close());
afterEach(() => plnt.shown.show(null));

describe('before first use', () => {
  it('starts no process, though the sidebar is shown and typed in with no model', async () => {
    await vscode.commands.executeCommand('plnt.chat.focus');
    const watching = new AbortController();
    const state = await new Promise((onItem) =>
      plnt.sidebar.api('watch_state', {}, { onItem, signal: watching.signal }),
    );
    watching.abort();
    assert.equal(state.model, null);
    await plnt.sidebar.api('warm_up', {});
    assert.equal(plnt.runtime.pid(), undefined);
  });

  it('offers the quick fix and lists files with no process, and keeps a fix for when a model is connected', async () => {
    const { uri } = await openDocument('a.txt');
    const problems = vscode.languages.createDiagnosticCollection();
    const range = new vscode.Range(0, 0, 0, 1);
    problems.set(uri, [new vscode.Diagnostic(range, 'Too short')]);
    const { command: fix } = await until(async () => {
      const actions = await vscode.commands.executeCommand('vscode.executeCodeActionProvider', uri, range);
      return actions.find(({ title }) => title === 'Fix with plnt');
    });
    const rows = await plnt.sidebar.api('suggest', { trigger: '@', query: 'a.t' });
    assert.equal(rows[0].insert, 'a.txt');
    await vscode.commands.executeCommand(fix.command, ...fix.arguments);
    const { offered, chips } = plnt.drafts.composing(null).draft;
    assert.deepEqual([offered, chips[0].label], ['Fix the problem in a.txt:1', 'Too short']);
    await vscode.window.showTextDocument(uri);
    await command('fix');
    assert.equal(plnt.drafts.composing(null).draft.chips.length, 2);
    assert.equal(plnt.runtime.pid(), undefined);
    problems.dispose();
    await plnt.drafts.forget(null);
    await closeEditors();
  });

  it('describes every setting', () => {
    const { properties } = plnt.context.extension.packageJSON.contributes.configuration;
    const bare = Object.entries(properties).filter(
      ([, one]) => !(one.markdownDescription ?? one.description),
    );
    assert.deepEqual(bare, []);
  });

  it('tells how to connect a model, and makes no session', async () => {
    await assert.rejects(plnt.chat.ask('hi'), { hint: /plnt: select model/ });
    assert.equal(plnt.shown.id, null);
  });

  it('registers every command that the manifest names', async () => {
    const known = await vscode.commands.getCommands();
    const { commands } = vscode.extensions.getExtension('plnt.plnt').packageJSON.contributes;
    assert.deepEqual(
      commands.filter(({ command }) => !known.includes(command)),
      [],
    );
  });
});

describe('with a model', () => {
  before(() => connect(plnt, model));

  it("takes nothing from a workspace's settings", async () => {
    const { PLNT_RIPGREP, ...settings } = await plnt.editor('settings', {});
    assert.deepEqual(settings, {
      PLNT_MODEL_PROVIDER: 'anthropic',
      PLNT_MODEL_URL: model.url,
      PLNT_MODEL_API_KEY: model.key,
      PLNT_RUN_MAX_USD: '2',
      PLNT_WORKSPACE_INCLUDE: 'gen/**,.env.test',
    });
    assert.match(execFileSync(PLNT_RIPGREP, ['--version'], { encoding: 'utf8' }), /^ripgrep/);

    model.plan({ coder: [call('read_file', { path: '.env' })] });
    assert.equal((await ask(plnt)).outcome, 'ok');
    assert.doesNotMatch(JSON.stringify(model.requests.map(({ body }) => body)), /hunter2/);
  });

  it('lets a workspace turn read-only mode on, but not off', async () => {
    const readOnly = async () => (await plnt.editor('settings', {})).PLNT_READ_ONLY;
    const setByWorkspace = (value) =>
      vscode.workspace.getConfiguration('plnt').update('readOnly', value, false);
    await setByUser('readOnly', true);
    assert.equal(await readOnly(), '1');
    await setByUser('readOnly', undefined);
    await setByWorkspace(true);
    assert.equal(await readOnly(), '1');
    await setByWorkspace(false);
    assert.equal(await readOnly(), undefined);
  });

  it('sends a key only to the address that it was entered for', async () => {
    await setByUser('model.url', `${model.url}/elsewhere`);
    assert.equal((await plnt.editor('settings', {})).PLNT_MODEL_API_KEY, undefined);
    assert.equal(await plnt.connection.modelName(), null);
    await setByUser('model.url', `${model.url}/`);
    assert.equal((await plnt.editor('settings', {})).PLNT_MODEL_API_KEY, model.key);
  });

  it('leaves no session behind a first message that is refused', async () => {
    const before = await plnt.runtime.call('list_sessions', {});
    await assert.rejects(plnt.chat.ask('  '), /empty/);
    assert.deepEqual(await plnt.runtime.call('list_sessions', {}), before);
  });

  it('gives the sidebar no way to accept changes, run commands or open files outside the folder', async () => {
    model.plan({});
    await ask(plnt, 'hi');
    const { api } = plnt.sidebar;
    await assert.rejects(api('apply', { session_id: plnt.shown.id }), { code: 'forbidden' });
    await assert.rejects(api('run_command', { command: 'plnt.showLog' }), { code: 'not_found' });
    await assert.rejects(api('open_link', { url: 'command:plnt.showLog' }), { code: 'forbidden' });
    await assert.rejects(api('open_file', { path: import.meta.filename }), { code: 'not_found' });
    const chip = { kind: 'file', label: 'outside', path: import.meta.filename };
    await assert.rejects(api('add_chip', { chip }), { code: 'forbidden' });
    await api('open_file', { path: 'a.txt', line: 1 });
    await until(() => vscode.window.activeTextEditor?.document.getText() === 'a\n');
    put(folder, { 'sub/short.txt': 'found\n' });
    await until(() =>
      api('open_file', { path: 'short.txt' }).then(
        () => true,
        () => false,
      ),
    );
    await until(() => vscode.window.activeTextEditor?.document.getText() === 'found\n');
  });

  it('withholds a secret file that is reached through a link, and sends a file from outside as text', async () => {
    const outside = scratch({ 'notes.md': 'from elsewhere\n', 'server.key': 'hunter2\n' });
    fs.symlinkSync('.env', `${folder}/innocent.txt`);
    await vscode.window.showTextDocument(await openDocument('innocent.txt'), {
      selection: new vscode.Range(0, 0, 1, 0),
    });
    await command('askAboutEditor');
    const files = [`${outside}/notes.md`, `${outside}/server.key`, `${folder}/innocent.txt`].map((file) =>
      vscode.Uri.file(file),
    );
    await command('menu.askAboutFiles', files[0], files);
    model.plan({ coder: [] });
    await plnt.sidebar.api('ask', { text: 'look' });
    assert.equal((await finished(plnt)).user.attachments.length, 4);
    assert.match(model.requests.at(-1).text, /Withheld[^]*from elsewhere[^]*Withheld/);
    assert.doesNotMatch(JSON.stringify(model.requests.map(({ body }) => body)), /hunter2/);
    await until(() => fs.readdirSync(`${plnt.context.storageUri.fsPath}/attachments`).length === 0);
    await closeEditors();
  });

  it('keeps the chips of a message whose attachment cannot be read', async () => {
    await plnt.sidebar.api('add_chip', { chip: { kind: 'diff', label: 'Git diff' } });
    await assert.rejects(plnt.sidebar.api('ask', { text: 'look' }), /not a git repository/);
    assert.equal(plnt.drafts.composing(null).draft.chips.length, 1);
    await plnt.drafts.forget(null);
  });

  it('holds a queued message when the run before it fails, and refuses a bad one at once', async () => {
    const { hold, release } = gate();
    model.plan({ coder: [{ ...call('list_files'), hold }, { status: 400 }] });
    await plnt.chat.ask('work on it');
    const { session_id, queued } = await plnt.chat.ask('and then');
    assert.ok(queued);
    await assert.rejects(plnt.chat.ask(' '), /empty/);
    release();
    const { id } = await until(() => plnt.chat.queue.of(session_id).find(({ held }) => held));
    model.plan({});
    await Promise.all([plnt.chat.queue.release(id), plnt.chat.queue.release(id)]);
    await finished(plnt);
    const { turns } = await plnt.runtime.call('transcript', { session_id });
    assert.deepEqual(
      turns.map(({ user }) => user.text),
      ['work on it', 'and then'],
    );
    assert.deepEqual(plnt.chat.queue.of(session_id), []);
  });

  it('stops a run in the middle of a reply', async () => {
    const request = await stall();
    await command('stop');
    await request.closed;
    assert.equal((await finished(plnt)).outcome, 'killed');
    assert.equal(model.requests.at(-1), request);
  });

  it('restarts a runtime that was killed, with the run crashed and its changes kept', async () => {
    await stall([create('kept.txt', 'kept\n')]);
    const pid = plnt.runtime.pid();
    process.kill(pid, 'SIGKILL');
    await until(() => plnt.runtime.pid() !== pid && !plnt.shown.running);
    assert.equal((await finished(plnt)).outcome, 'crash');
    assert.equal(plnt.shown.changes.files[0].path, 'kept.txt');

    model.plan({ coder: [create('more.txt', 'more\n')] });
    await plnt.chat.ask('go on');
    await until(() => plnt.shown.changes.files.length === 2);
    await finished(plnt);
  });

  it('gives up on a runtime that keeps dying, until it is restarted by hand', async () => {
    await command('restartRuntime');
    let deaths = 0;
    for (let pid; (pid = plnt.runtime.pid()); deaths++) {
      process.kill(pid, 'SIGKILL');
      await until(() => plnt.runtime.pid() !== pid);
    }
    assert.equal(deaths, 4);
    await assert.rejects(plnt.runtime.call('list_sessions', {}), {
      message: /SIGKILL/,
      hint: /restart the runtime/,
    });
    await command('restartRuntime');
    assert.notEqual((await plnt.runtime.call('list_sessions', {})).sessions.length, 0);
  });
});
