import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { call, gate } from '../../support/model-server.ts';
import { put, read, scratch, until } from '../../support/scratch.ts';
import { button, dialog, region, reply, send } from '../on-screen.ts';
import { create, edit, editLine, numbered, shell } from '../scripted-agents.ts';
import { holdMessages } from './held-messages.ts';
import { action, bar, picture, withEditor } from './on-screen.ts';

/** Every process, with its parent. */
const processes = () =>
  execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,stat=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => /(\d+) +(\d+) +(\S+) +(.*)/.exec(line))
    .filter(([, , , state]) => !state.startsWith('Z'))
    .map(([, pid, parent, , args]) => ({ pid: Number(pid), parent: Number(parent), args }));

function descendants(pid, all = processes()) {
  return all
    .filter(({ parent }) => parent === pid)
    .flatMap((child) => [child, ...descendants(child.pid, all)]);
}

describe('the review, in VS Code', function () {
  const folder = scratch({ 'README.md': '# A project\n' });
  let editor, model, page;
  const propose = withEditor(this, folder, (opened) => ({ editor, model, page } = opened));

  const row = (name) => page.getByRole('treeitem', { name });
  const line = (text) => page.locator('.monaco-diff-editor .view-line', { hasText: text }).first();
  const allClosed = () => page.locator('.tabs-container .tab').first().waitFor({ state: 'detached' });

  it("names each hunk's agent, and takes Accept and Reject by button and by key", async () => {
    await propose(
      { 'three.txt': numbered(24) },
      {
        coder: [editLine('three.txt', 3, 'first'), editLine('three.txt', 11, 'second')],
        tester: [editLine('three.txt', 19, 'third')],
      },
    );
    await bar(editor, '3 of 3', 'by tester').waitFor();
    await page.keyboard.type('still typing');
    assert.equal(await editor.sidebar.locator('textarea').inputValue(), 'still typing');
    await picture(editor, 'review-hunks');

    await action(bar(editor, '1 of 3', 'by coder'), /Accept/i).click();
    await action(bar(editor, '1 of 2', 'by coder'), /Reject/i).click();
    await bar(editor, 'of 2').first().waitFor({ state: 'detached' });
    await bar(editor, 'tester').waitFor();
    await line('third').click();
    await page.keyboard.press('ControlOrMeta+Enter');
    await allClosed();
    assert.equal(read(folder, 'three.txt'), numbered(24, { 3: 'first', 19: 'third' }));

    await button(editor.toast('Accepted 1 change in three.txt'), 'Undo').click();
    await row(/three\.txt/).waitFor();
    assert.equal(read(folder, 'three.txt'), numbered(24, { 3: 'first' }));
  });

  it('takes the keys after a click on a bar, though the focus was in the message box', async () => {
    await propose(
      { 'keys.txt': numbered(12) },
      { coder: [editLine('keys.txt', 2, 'clicked'), editLine('keys.txt', 9, 'keyed')] },
    );
    await bar(editor, '2 of 2').waitFor();
    await editor.sidebar.locator('textarea').fill('not to be sent');
    await action(bar(editor, '1 of 2'), /Reject/i).click();
    await bar(editor, '1 of 1').waitFor();
    await page.keyboard.press('ControlOrMeta+Enter');
    await allClosed();
    assert.equal(read(folder, 'keys.txt'), numbered(12, { 9: 'keyed' }));
    assert.equal(await editor.sidebar.locator('textarea').inputValue(), 'not to be sent');
  });

  it('says when a run changes files that the all-files diff does not list, and lists them on request', async () => {
    await propose({}, { coder: [create('listed.txt', 'one\n')] });
    await bar(editor, 'New file').waitFor();
    await editor.command('plnt: show all changes');
    await action(page.locator('.editor-actions'), /accept these files/).waitFor();
    model.plan({ coder: [edit('listed.txt', 'one', 'two'), create('unlisted.txt', 'new\n')] });
    await editor.sidebar.locator('textarea').fill('and more');
    await editor.sidebar.locator('textarea').press('Enter');
    await button(
      editor.toast('The run changed 1 file that this diff does not list'),
      'Show All Changes',
    ).click();
    await page.locator('.multiDiffEntry .header', { hasText: 'unlisted.txt' }).waitFor();
  });

  it('draws each bar once when two editors show far parts of a file with many hunks', async () => {
    await propose(
      { 'many.txt': numbered(400) },
      { coder: [create('many.new', numbered(400).replaceAll('0\n', '0!\n')), shell('mv many.new many.txt')] },
    );
    await bar(editor, 'Change 1 of 40').waitFor();
    await line('10!').click();
    await editor.command('View: Split Editor Right');
    const [left, right] = [0, 1].map((index) => page.locator('.editor-group-container').nth(index));
    const barIn = (group, hasText) => group.locator('.review-widget', { hasText });
    await right.locator('.view-line', { hasText: '10!' }).first().click();
    await editor.command('Go to Line/Column...');
    await editor.answer(':400');
    await action(barIn(right, 'Change 40 of 40'), /Reject/i).click();
    await barIn(right, 'Change 39 of 39').first().waitFor({ state: 'attached' });
    await barIn(left, 'Change 1 of 39').first().waitFor();
    assert.equal(await barIn(left, 'Change 1 of').count(), 1);
    await editor.command('View: Close All Editors');
  });

  it('shows every kind of change, and decides on hunks in the all-files diff', async () => {
    const files = {
      'src/app.js': numbered(30),
      'old.txt': 'gone\n',
      'before.txt': numbered(9),
      'run.sh': 'echo hi\n',
      'logo.png': Buffer.from([137, 0, 1]),
    };
    await propose(files, {
      coder: [editLine('src/app.js', 4, 'edited'), create('added.txt', 'new\n')],
      tidy: [
        shell(
          "rm old.txt; mv before.txt after.txt; chmod +x run.sh; printf '\\0\\2' >> logo.png; ln -s run.sh run",
        ),
      ],
    });
    for (const name of [/after\.txt, renamed from before\.txt/, /added\.txt, new file/])
      await row(name).waitFor();
    await editor.command('plnt: show all changes');
    // VS Code keeps the entries of an earlier all-files diff out of sight, with their bars, to use them again.
    const added = page.locator('.multiDiffEntry', { hasText: 'added.txt' }).locator('.review-widget');
    await added.filter({ hasText: 'New file' }).waitFor();
    await picture(editor, 'review-all-files');

    await action(added.filter({ hasText: 'by coder' }), /Accept/i).click();
    await page.locator('.multiDiffEntry .header', { hasText: 'added.txt' }).waitFor({ state: 'hidden' });
    assert.equal(read(folder, 'added.txt'), 'new\n');
    await page.locator('.tab', { hasText: '(6 files)' }).waitFor();
    await bar(editor, 'Binary file').waitFor();
    // The keys work once the extension has heard of the new tab, as this button does.
    await action(page.locator('.editor-actions'), /accept these files/).waitFor();
    await page.locator('.multiDiffEntry .view-line', { hasText: '5 bytes' }).click();
    await page.keyboard.press('ControlOrMeta+Backspace');
    await row(/logo\.png/).waitFor({ state: 'detached' });
    await page.locator('.tab', { hasText: '(5 files)' }).waitFor();
    await action(page.locator('.editor-actions'), /accept these files/).click();
    await allClosed();
    assert.equal(fs.readlinkSync(`${folder}/run`), 'run.sh');
    assert.deepEqual(
      ['old.txt', 'before.txt', 'after.txt'].filter((name) => fs.existsSync(`${folder}/${name}`)),
      ['after.txt'],
    );
  });

  it('shows the whole bar of a long new file, a deleted and an edited one, in a window too narrow for two sides', async () => {
    const size = page.viewportSize();
    await page.setViewportSize({ width: 960, height: 800 });
    await propose(
      { 'n2-deleted.txt': 'gone\n'.repeat(90), 'n3-edited.txt': numbered(90) },
      {
        coder: [
          create('n1-new.txt', numbered(90)),
          shell('rm n2-deleted.txt'),
          editLine('n3-edited.txt', 70, 'x'),
        ],
      },
    );
    await bar(editor, 'New file').waitFor();
    await editor.command('plnt: show all changes');
    await page
      .locator('.multiDiffEntry .view-line', { hasText: /^line.9$/ })
      .first()
      .hover();
    // Among all files, a new file's bar is under its last line, as any hunk's is.
    await until(
      async () => {
        const [box] = await Promise.all(
          (await bar(editor, 'New file').all()).map((each) => each.boundingBox()),
        );
        if (box?.y > 100 && box.y + box.height < 770 && (await line(/^line.90$/).isVisible())) return true;
        return void (await page.mouse.wheel(0, 200));
      },
      "the new file's bar",
      120_000,
    );
    await picture(editor, 'review-inline-all');
    await row(/n1-new/).click();
    await page.locator('.multiDiffEntry').first().waitFor({ state: 'hidden' });
    for (const label of ['New file', 'Deleted file', 'Change 1 of 1']) {
      await bar(editor, label).waitFor();
      await until(async () => {
        const [inner, outer] = [
          await bar(editor, label).boundingBox(),
          await page.locator('.monaco-diff-editor:visible').boundingBox(),
        ];
        return inner && inner.y >= outer.y - 1 && inner.y + inner.height <= outer.y + outer.height;
      }, `all of the bar "${label}" to be in view`);
      await picture(editor, `review-inline-${label.split(' ')[0].toLowerCase()}`);
      await action(bar(editor, label), /^Reject/).click();
    }
    await allClosed();
    await page.setViewportSize(size);
  });

  it("warns before rejecting an agent's work that another built on, and exports the rest", async () => {
    await propose({}, { coder: [create('lib.txt', 'lib\n')], tester: [create('lib.test.txt', 'test\n')] });
    await editor.command('plnt: group changes by agent');
    await row(/^coder/).hover();
    await picture(editor, 'review-by-agent');
    await row(/^coder/).hover();
    await action(row(/^coder/), /reject/).click();
    assert.match(await dialog(editor).innerText(), /tester built on it/);
    await button(dialog(editor), 'Reject').click();
    await row(/^coder/).waitFor({ state: 'detached' });
    await editor.command('plnt: group changes by file');

    await editor.command('plnt: export changes as a patch');
    await until(async () =>
      (await page.locator('.quick-input-box input').inputValue()).endsWith('plnt.patch'),
    );
    await button(page.locator('.quick-input-widget'), 'OK').click();
    await editor.toast('Saved').waitFor();
    assert.deepEqual(read(folder, 'plnt.patch').match(/^\+\+\+ .*/gm), ['+++ b/lib.test.txt']);
  });

  it('leaves a conflicting file alone until the merge is accepted', async () => {
    await propose(
      { 'clash.txt': numbered(16) },
      { coder: [editLine('clash.txt', 2, 'fine'), editLine('clash.txt', 10, 'theirs')] },
    );
    await bar(editor, '2 of 2').waitFor();
    put(folder, { 'clash.txt': numbered(16, { 10: 'mine' }) });
    await bar(editor, 'Conflict').waitFor();
    await editor.command('plnt: accept all changes');
    await editor.toast('clash.txt').waitFor();
    assert.equal(read(folder, 'clash.txt'), numbered(16, { 10: 'mine' }));
    await picture(editor, 'review-conflict');

    await action(bar(editor, 'Conflict'), /resolve/i).click();
    await action(bar(editor, 'Edit this side'), /Accept/i).waitFor();
    await page.keyboard.type('mine and ');
    await picture(editor, 'review-merge');
    await action(bar(editor, 'Edit this side'), /Accept/i).click();
    await allClosed();
    assert.equal(read(folder, 'clash.txt'), numbered(16, { 2: 'fine', 10: 'mine and theirs' }));
  });

  it("shows a pending change against today's text after a reload, and writes and dirties nothing", async () => {
    await propose({ 'reload.txt': numbered(12) }, { coder: [editLine('reload.txt', 10, 'agent')] });
    await bar(editor, 'coder').waitFor();
    const today = numbered(12, { 1: 'today' });
    await editor.reload();
    put(folder, { 'reload.txt': today });
    const { mtimeMs } = fs.statSync(`${folder}/reload.txt`);
    await region(editor, 'Reply').waitFor();
    await line('today').waitFor();
    await bar(editor, 'coder').waitFor();

    await editor.command('plnt: new chat');
    await allClosed();
    await editor.command('plnt: show sessions');
    await editor.sidebar.getByRole('list', { name: 'Sessions' }).getByText('change it').first().click();
    await row(/reload\.txt/).click();
    await line('today').waitFor();
    await line('agent').waitFor();
    assert.equal(await page.locator('.tab.dirty').count(), 0);
    assert.deepEqual(
      [read(folder, 'reload.txt'), fs.statSync(`${folder}/reload.txt`).mtimeMs],
      [today, mtimeMs],
    );
  });

  it('runs a command that needs approval only once it is allowed, and tells of it while the sidebar is hidden', async () => {
    const asking = (name) => call('execute', { argv: ['touch', name], network: true });
    const { hold, release } = gate();
    model.plan({ coder: [{ ...asking('denied.txt'), hold }, asking('allowed.txt')] });
    await send(editor, 'run them');
    const approval = (name) => region(editor, 'Approval').filter({ hasText: name });
    await region(editor, 'Agent coder').waitFor();
    await editor.command('View: Show Explorer');
    release();
    await button(editor.toast('coder wants'), 'Show').click();
    await button(approval('denied.txt'), 'Deny').click();
    await button(approval('allowed.txt'), 'Allow').click();
    await row(/allowed\.txt/).waitFor();
    await reply(editor);
    assert.equal(await row(/denied\.txt/).count(), 0);
  });

  it('leaves no process when the extension host dies during a command, and keeps the changes', async () => {
    model.plan({ coder: [create('survivor.txt', 'kept\n'), call('execute', { argv: ['sleep', '271'] })] });
    await send(editor, 'wait');
    const runtime = descendants(process.pid).find(
      ({ args }) => args.includes(editor.profile) && args.endsWith('dist/runtime.js'),
    );
    await until(async () => {
      if (await button(editor.sidebar, 'Allow').isVisible()) await button(editor.sidebar, 'Allow').click();
      return descendants(runtime.pid).some(({ args }) => args === 'sleep 271');
    });
    const doomed = [runtime, ...descendants(runtime.pid)].map(({ pid }) => pid);
    process.kill(runtime.parent, 'SIGKILL');
    await until(
      () => !processes().some(({ pid }) => doomed.includes(pid)),
      'the runtime and its children to end',
    );

    // VS Code starts a new extension host by itself.
    await editor.sidebar.getByRole('alert').waitFor();
    await row(/survivor\.txt/).waitFor();
    await editor.screenshot('review-after-crash');
    await editor.command('plnt: accept all changes');
    await editor.toast('Accepted').waitFor();
    assert.equal(read(folder, 'survivor.txt'), 'kept\n');
  });

  describe('when the window and the extension host are slow to hear each other', () => {
    let hold;
    before(async () => {
      hold = await holdMessages(page);
      await editor.reload();
    });

    it('leaves no bar behind that was replaced before the window had drawn it', async () => {
      const held = hold('to window', /registerCommentController/);
      put(folder, { 'twice.txt': numbered(16) });
      model.plan({ coder: [editLine('twice.txt', 10, 'theirs')] });
      await send(editor, 'change it');
      await held.sees(/createCommentThread/);
      put(folder, { 'twice.txt': numbered(16, { 10: 'mine' }) });
      await held.sees(
        /plnt\.conflict",true[^]*onFileSystemChange|onFileSystemChange[^]*plnt\.conflict",true/,
      );
      held.release();
      await bar(editor, 'Conflict').waitFor();
      assert.equal(await bar(editor).count(), 1);
    });

    it('shows the new text and its bars when an agent changes a file while its diff opens', async () => {
      const agent = gate();
      put(folder, { 'opening.txt': numbered(16) });
      model.plan({
        coder: [
          editLine('opening.txt', 2, 'early'),
          { ...editLine('opening.txt', 10, 'late'), hold: agent.hold },
        ],
      });
      await send(editor, 'change it');
      const held = hold('to host', /addedDocuments[^]*opening\.txt[^]*early/);
      await row(/opening\.txt/).click();
      await held.sees(/early/);
      agent.release();
      await reply(editor);
      held.release();
      await bar(editor, '2 of 2').waitFor();
    });
  });
});
