import assert from 'node:assert/strict';
import { needsSandbox } from '../../runtime/sandbox/setup.ts';
import { call } from '../../support/model-server.ts';
import { put, read, scratch } from '../../support/scratch.ts';
import { button, dialog, region } from '../on-screen.ts';
import { create, edit, editLine, numbered } from '../scripted-agents.ts';
import { action, bar, picture, withEditor } from './on-screen.ts';

const PROJECT = {
  'package.json': JSON.stringify({ type: 'module', scripts: { test: 'node --test' } }),
  'cart.js': 'export function total(prices) {\n  return prices.reduce((sum, price) => sum + price);\n}\n',
  'cart.test.js': `import assert from 'node:assert';\nimport test from 'node:test';\nimport { total } from './cart.js';\n
test('an empty cart costs nothing', () => assert.equal(total([]), 0));\n`,
  'notes.txt': 'notes\n',
};

describe('checks and comments, in VS Code', function () {
  needsSandbox();
  const folder = scratch();
  let editor, model, page;
  const propose = withEditor(this, folder, (opened) => ({ editor, model, page } = opened));

  const checks = () => region(editor, 'Pending changes').getByRole('group', { name: 'Checks', exact: true });
  const status = (text) => checks().getByRole('status').getByText(text).waitFor();
  const title = (name) => action(page.locator('.editor-actions'), name);
  const replies = (count) =>
    region(editor, 'Reply')
      .nth(count - 1)
      .waitFor();
  const asked = () => model.requests.findLast(({ purpose }) => purpose === 'act').text;

  it('asks for a command if none is found, shows its output as it comes, and cancels it', async () => {
    await propose({}, { coder: [create('new.txt', 'proposed text\n')] });
    await button(checks(), 'Run checks').click();
    await page.locator('.quick-input-title', { hasText: 'No test command' }).waitFor();
    await editor.answer('cat new.txt; sleep 600');
    await checks().getByText('proposed text').waitFor();
    await bar(editor, 'checks running').waitFor();
    await picture(editor, 'checks-running');
    await button(checks(), 'Cancel').click();
    await status('Not tested yet');
    await editor.command('plnt: set the command for checks');
    await editor.answer('');
  });

  it('shows a failure beside Accept, and hands it to the agents', async () => {
    await propose(PROJECT, {
      coder: [edit('cart.js', 'price);', 'price, 1);'), create('CHANGES.md', 'Mended.\n')],
    });
    await page.getByRole('treeitem', { name: /cart\.js/ }).click();
    await title(/run checks/).click();
    await status('Checks failed');
    await editor.toast('npm test failed').waitFor();
    await bar(editor, 'checks failed').waitFor();
    await page.locator('.pane-header', { hasText: 'checks failed' }).waitFor();
    await picture(editor, 'checks-failed');
    await title('Checks failed').click();
    await editor.pick('Show the output');
    await page.locator('.part.panel .view-line', { hasText: /npm.test.failed/ }).waitFor();
    await editor.command('View: Toggle Panel Visibility');

    model.plan({ coder: [edit('cart.js', 'price, 1);', 'price, 0);')] });
    await button(checks(), 'Have agents fix it').click();
    await replies(2);
    assert.match(asked(), /an empty cart costs nothing/);
    await status('Checks out of date');
    await title(/out of date/).click();
    await status('Checks passed');
    await title('Checks passed').waitFor();
    await picture(editor, 'checks-passed');
  });

  it('goes out of date with an edit of any file, typed or on disk, but not with an accept or a reload', async () => {
    await action(bar(editor, 'checks passed'), /^Accept/).click();
    await page.locator('.tab', { hasText: 'CHANGES.md' }).waitFor();
    assert.match(read(folder, 'cart.js'), /price, 0/);
    await editor.reload();
    await status('Checks passed');

    put(folder, { 'notes.txt': 'edited elsewhere\n' });
    await status('Checks out of date');
    await bar(editor, 'out of date').waitFor();
    await picture(editor, 'checks-stale');
    put(folder, { 'notes.txt': PROJECT['notes.txt'] });
    await status('Checks passed');

    await editor.command('Go to File...');
    await page.locator('.quick-input-box input').fill('notes.txt');
    await editor.pick('notes.txt');
    await page.locator('.view-line', { hasText: 'notes' }).click();
    await page.keyboard.type('!');
    await status('Checks out of date');
    await editor.command('File: Revert File');
    await status('Checks passed');

    put(folder, { 'CHANGES.md': 'Mine.\n' });
    await checks().getByText('Resolve the conflict in CHANGES.md').waitFor();
    assert.equal(await button(checks(), 'Run checks').isDisabled(), true);
    await editor.command('View: Close All Editors');
  });

  it('sends a comment with its hunk, from the bar and from the palette, and shows the revision', async () => {
    await propose(
      { 'list.txt': numbered(20) },
      { coder: [editLine('list.txt', 3, 'first'), editLine('list.txt', 15, 'second')] },
    );
    model.plan({ coder: [edit('list.txt', 'second', 'SECOND')] });
    await action(bar(editor, '2 of 2'), /Comment/).click();
    await page.locator('.quick-input-title', { hasText: 'list.txt:15' }).waitFor();
    await editor.answer('use capitals');
    await replies(2);
    assert.match(asked(), /use capitals/);
    assert.match(
      asked(),
      /list\.txt, from line 15:\n@@ pending change by coder @@\n(.*\n){2} line 14\n-line 15\n\+second\n line 16/,
    );
    await page.locator('.view-line', { hasText: /SECOND/ }).waitFor();
    await picture(editor, 'hunk-comment');

    model.plan({ coder: [call('read_file', { path: 'list.txt' })] });
    await page.locator('.view-line', { hasText: 'first' }).click();
    await editor.command('plnt: comment on this change to have it revised');
    await page.locator('.quick-input-title', { hasText: 'list.txt:3' }).waitFor();
    await editor.answer('why this?');
    await replies(3);
    assert.match(asked(), /-line 3\n\+first/);
    assert.equal(read(folder, 'list.txt'), numbered(20));
  });

  it('takes the command from a setting, and asks before it gets the network', async () => {
    const settings = { 'plnt.checks.command': 'grep SECOND list.txt', 'plnt.checks.network': true };
    put(folder, { '.vscode/settings.json': JSON.stringify(settings) });
    await editor.reload();
    await button(checks(), 'Run checks').click();
    assert.match(await dialog(editor).innerText(), /needs the network[^]*grep SECOND list\.txt/);
    await button(dialog(editor), 'Allow').click();
    await checks().getByText('grep SECOND list.txt passed').waitFor();
  });
});
