import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { button, dialog } from '../../extension/on-screen.ts';
import { again } from '../../support/editor.ts';
import { call, gate } from '../../support/model-server.ts';
import { chat, plan } from '../../support/runtime.ts';
import { read, scratch, until } from '../../support/scratch.ts';
import { useView } from '../view.ts';
import { faultsOf } from './faults.ts';

describe('sessions in the sidebar', function () {
  const view = useView(this, { 'a.txt': 'a\n' });
  const queued = () => view.role('region', 'Queued messages');
  const prompt = (title) => view.editor.page.locator('.quick-input-title', { hasText: title }).waitFor();
  const row = (title) => view.role('list', 'Sessions').getByRole('button', { name: new RegExp(`^${title}`) });
  const write = (name, content) => call('write_file', { path: name, content });

  async function say(text, reply, turn = 1) {
    view.script = { decide: [chat(reply)] };
    await view.send(text);
    await view.ended(turn);
  }

  it('queues messages during a run and sends them in order, less one that is removed and one that is edited', async () => {
    const { hold, release } = gate();
    view.script = { decide: [{ ...chat('One.'), hold }, chat('Two.'), chat('Three.')] };
    await view.send('first');
    await view.role('button', 'Stop').waitFor();
    assert.equal(await view.focused(), 'Message');
    for (const text of ['second', 'unwanted', 'misspelt']) await view.send(text);
    await view.editor.command('plnt: send or queue a message');
    await prompt('Send a message');
    await view.editor.answer('third');
    await queued().getByText('third').waitFor();
    const item = (text) => queued().getByRole('listitem').filter({ hasText: text });
    await button(item('misspelt'), 'Edit').click();
    await until(async () => (await view.box.inputValue()) === 'misspelt');
    await view.editor.command('plnt: show queued messages');
    await view.editor.pick('unwanted');
    await view.editor.pick('Remove');
    await item('unwanted').waitFor({ state: 'detached' });

    release();
    await view.text('Three.').waitFor();
    assert.deepEqual(await view.css('.task').allInnerTexts(), ['first', 'second', 'third']);
    assert.equal(await queued().count(), 0);
    assert.equal(await view.box.inputValue(), 'misspelt');
  });

  it('holds a queued message and its file over Stop and a reload, until it is sent by hand', async () => {
    view.script = { decide: [{ ...chat('Never.'), stall: true }, chat('At last.')] };
    await view.send('slow');
    await view.role('button', 'Stop').waitFor();
    await view.box.pressSequentially('later @a.tx');
    await view.role('option', 'a.txt file').click();
    await view.role('button', 'Queue').click();
    await queued().getByText('later').waitFor();
    await view.role('button', 'Stop').click();
    await button(queued(), 'Send now').waitFor();
    await view.editor.screenshot('queue-held');
    await view.editor.reload();
    await button(queued(), 'Send now').waitFor();
    assert.equal(view.script.decide.length, 1);
    await button(queued(), 'Send now').click();
    await view.text('At last.').waitFor();
    assert.match(view.model.requests.at(-1).text, /later @a\.txt[^]*a\.txt \(file\)/);
  });

  it('steers one of two running agents, and looks right meanwhile in each theme', async () => {
    const { hold, release } = gate();
    const reading = { ...call('read_file', { path: 'a.txt' }), hold };
    view.script = {
      decide: [plan({ id: 'tests' }, { id: 'docs' }), chat('Next.')],
      tests: [reading, 'Tests done.'],
      docs: [reading, 'Docs done.'],
      synthesize: ['Both done.'],
    };
    await view.send('work');
    for (const id of ['tests', 'docs']) await view.status(id, 'running');
    await view.send('afterwards, tidy up the imports and the names');
    await view.box.pressSequentially('@a.tx');
    await view.role('option', 'a.txt file').click();
    for (const theme of ['light', 'high-contrast', 'dark']) {
      await view.editor.theme(theme);
      await view.css(`body[data-vscode-theme-kind="vscode-${theme}"]`).waitFor();
      await view.box.fill('use tabs');
      await view.editor.screenshot(`steer-${theme}`);
      assert.deepEqual(await faultsOf(view), [], theme);
      await view.box.fill('/e');
      await view.role('listbox', 'Agents').waitFor();
      await view.editor.screenshot(`agents-list-${theme}`);
      assert.deepEqual(await faultsOf(view), [], theme);
    }
    await view.box.fill('use tabs');
    await view.box.press('Alt+Enter');
    await view.css('.steer-row :focus').press('Tab');
    await button(view.role('group', 'Steer a running agent'), 'docs').and(view.css(':focus')).press('Enter');
    await until(async () => (await view.box.inputValue()) === '');
    release();
    await view.text('Next.').waitFor();
    const told = (agent) =>
      view.model.requests.findLast((request) => request.agent === agent).text.includes('use tabs');
    assert.deepEqual([told('docs'), told('tests')], [true, false]);
  });

  it('waits for approval of the plan while the toggle is on, and a rewind gives the message back', async () => {
    const toggle = (pressed) =>
      view.editor.sidebar.getByRole('button', { name: 'Approve the plan first', pressed });
    view.script = { decide: [plan({ id: 'worker' })] };
    await toggle(false).click();
    await toggle(true).waitFor();
    await view.box.pressSequentially('change @a.tx');
    await view.role('option', 'a.txt file').click();
    await view.box.press('Enter');
    await view.text('A plan waits for your approval.').waitFor({ state: 'attached' });
    await view.editor.screenshot('approve-plan');
    await view.editor.command('plnt: toggle approving the plan first');
    await toggle(false).waitFor();
    await view.role('button', 'Stop').click();
    await view.ended();
    assert.equal(view.model.requests.at(-1).purpose, 'decide');

    await view.editor.sidebar.getByRole('button', { name: /^Rewind/ }).click();
    await view.role('button', 'Rewind').click();
    await view.role('button', 'Remove a.txt').waitFor();
    assert.equal(await view.box.inputValue(), 'change @a.txt ');
  });

  it('runs two sessions at once, each with its own copy and its own draft', async () => {
    const { hold, release } = gate();
    view.script = {
      decide: [plan({ id: 'slow' }), plan({ id: 'quick' })],
      slow: [call('read_file', { path: 'a.txt' }), write('a.txt', 'slow\n'), { text: 'Slow done.', hold }],
      quick: [call('read_file', { path: 'a.txt' }), 'Quick done.'],
    };
    await view.send('the slow one');
    await view.role('region', 'Pending changes').waitFor();
    await view.box.fill('meant for the slow one');
    await view.editor.command('plnt: new chat');
    const other = view.role('navigation', 'Other sessions').getByRole('button', { name: /the slow one/ });
    await other.getByText('running').waitFor();
    assert.equal(await view.box.inputValue(), '');
    await view.send('the quick one');
    await view.ended();
    assert.doesNotMatch(view.model.requests.at(-1).results[0].output, /slow/);
    await view.editor.screenshot('two-sessions');
    release();
    await other.getByText('finished').click();
    await view.role('region', 'Reply').getByText('Slow done.').waitFor();
    assert.equal(await view.box.inputValue(), 'meant for the slow one');
  });

  it('searches, renames, exports and deletes sessions, in the list and from the palette', async () => {
    await say('a session to find', 'It mentions marmalade.');
    await view.newChat();
    await say('another session', 'Nothing.');
    await view.editor.command('plnt: show sessions');
    await row('another session').waitFor();
    await view.editor.screenshot('history');
    await view.css('input:focus').pressSequentially('MARMALADE');
    await row('another session').waitFor({ state: 'detached' });
    await view.css('input:focus').press('ArrowDown');
    await view.css('.session:focus').press('F2');
    await view.role('textbox', 'Title').fill('Jam <b>notes</b>');
    await view.editor.screenshot('history-rename');
    await view.role('textbox', 'Title').press('Enter');
    await view.role('button', 'Export “Jam <b>notes</b>” as Markdown').click();
    await prompt('Export the session');
    await until(async () =>
      (await view.editor.page.locator('.quick-input-box input').inputValue()).endsWith('.md'),
    );
    await button(view.editor.page.locator('.quick-input-widget'), 'OK').click();
    await view.editor.page.getByRole('tab', { name: 'jam-b-notes-b.md' }).waitFor();
    assert.match(read(view.folder, 'jam-b-notes-b.md'), /^# Jam[^]*> a session to find[^]*marmalade/);
    await view.editor.command('View: Close All Editors');
    await view.role('button', 'Delete “Jam <b>notes</b>”').click();
    await view.text('No session has these words.').waitFor();

    await view.editor.command('plnt: rename session');
    await prompt('Rename the session');
    await view.editor.answer('Renamed');
    await view.editor.page.locator('.quick-input-widget').waitFor({ state: 'hidden' });
    await view.role('searchbox', 'Search sessions').fill('');
    await row('Renamed').waitFor();
    await view.newChat();
    await view.editor.command('plnt: switch session');
    await view.editor.pick('Renamed');
    await view.text('Nothing.').waitFor();
    view.script = { decide: [{ ...chat('Never.'), stall: true }] };
    await view.send('keep going');
    await view.role('button', 'Stop').waitFor();
    await view.editor.command('plnt: delete a session');
    await view.editor.pick('Renamed');
    await dialog(view.editor).getByText('It is running, and will be stopped.').waitFor();
    await button(dialog(view.editor), 'Delete').click();
    await view.role('list', 'Examples').waitFor();
  });

  it('keeps the draft and the scroll position while the view is hidden, and when it is remade', async () => {
    await say('long', Array.from({ length: 80 }, (_, line) => `Paragraph ${line}.`).join('\n\n'));
    const scroller = view.css('.scroll-box');
    await scroller.evaluate((box) => (box.scrollTop = 333));
    await view.role('button', 'Go to the latest').waitFor();
    await view.box.fill('half a thought');
    const hide = async () => {
      await view.editor.command('View: Show Explorer');
      await view.editor.command('plnt: ask');
    };
    for (const disturb of [hide, view.recreate]) {
      await disturb();
      await until(async () => (await scroller.evaluate((box) => box.scrollTop)) === 333);
      assert.equal(await view.box.inputValue(), 'half a thought');
    }
  });

  it('opens a session in an editor tab, which stays with it and comes back after a reload', async () => {
    const { tab, page } = view.editor;
    await say('for a tab', 'In the sidebar.');
    await view.editor.command('plnt: open session in an editor tab');
    await tab.getByText('In the sidebar.').waitFor();
    await view.newChat();
    view.script = { decide: [plan({ id: 'writer' })], writer: [write('new.txt', 'new\n'), 'From the tab.'] };
    await tab.getByRole('textbox', { name: 'Message' }).fill('write a file');
    await button(tab, 'Send').click();
    await tab.getByRole('region', { name: 'Reply' }).getByText('From the tab.').waitFor();
    assert.equal(await view.role('article').count(), 0);
    await button(tab, 'Review').waitFor();
    await view.editor.screenshot('editor-tab');
    await view.editor.command('plnt: export session as Markdown');
    const input = page.locator('.quick-input-box input');
    await until(async () => (await input.inputValue()).endsWith('for-a-tab.md'));
    await input.press('Escape');

    await view.editor.reload();
    await button(tab, 'Review').click();
    await view.role('region', 'Pending changes').waitFor();
    await view.editor.command('plnt: delete a session');
    await view.editor.pick('for a tab');
    await button(dialog(view.editor), 'Delete').click();
    await page.getByRole('tab', { name: 'for a tab' }).waitFor({ state: 'detached' });
  });
});

describe('a window with two folders', function () {
  const view = useView(this, {});

  it('changes only the one that the message mentions, and lets the user pick', async () => {
    const root = scratch({ 'web/src/index.ts': 'old\n', 'api/src/index.ts': 'old\n' });
    const workspace = path.join(root, 'both.code-workspace');
    fs.writeFileSync(workspace, JSON.stringify({ folders: [{ path: 'web' }, { path: 'api' }] }));
    // In a browser, VS Code may open a workspace that it has not seen before with no folders.
    await again(async (timeout) => {
      await view.editor.open(workspace);
      await view.editor.command('plnt: new chat');
      await view.role('button', 'Folder: web').waitFor({ timeout });
    });
    await view.box.fill('change api/src/index.ts');
    await view.role('button', 'Folder: api').click();
    await view.editor.pick('web');
    await view.role('button', 'Folder: web').waitFor();
    await view.editor.command('plnt: select the folder for a new chat');
    await view.editor.pick('Automatic');
    await view.role('button', 'Folder: api').waitFor();

    await view.box.fill('change @index');
    await view.role('option', 'index.ts web/src file').waitFor();
    await view.editor.screenshot('two-folders');
    await view.role('option', 'index.ts api/src file').click();
    await view.role('button', 'Folder: api').waitFor();
    const edit = call('edit_file', { path: 'src/index.ts', old_text: 'old', new_text: 'new' });
    view.script = { decide: [plan({ id: 'editor' })], editor: [edit, 'Changed.'] };
    await view.box.press('Enter');
    await view.ended();
    await view.role('button', 'Accept all').click();
    await until(() => read(root, 'api/src/index.ts') === 'new\n');
    assert.equal(read(root, 'web/src/index.ts'), 'old\n');
    assert.equal(await view.css('.composer-foot .choice').innerText(), 'api');
    await view.box.fill('and web/src/index.ts');
    await view.role('note').getByText('can’t change web').waitFor();
  });
});
