import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { call } from '../../support/model-server.ts';
import { chat, plan } from '../../support/runtime.ts';
import { again } from '../../support/editor.ts';
import { put, read, until } from '../../support/scratch.ts';
import { useView } from '../view.ts';
import { faultsOf } from './faults.ts';

const CART = `export function addItem(cart, item) {
  return [...cart, item];
}

export function totalPrice(cart) {
  return cart.reduce((sum, { price }) => sum + price, 0);
}
`;
const FILES = {
  'src/shopping-cart.js': CART,
  'src/checkout/pay.js': 'export const provider = "till";\n',
  'broken.json': '{\n  "a": 1\n  "b": 2\n}\n',
  'notes.txt': 'first\n',
  'dist/shopping-cart.js': 'built\n',
  '.gitignore': 'dist/\n',
  '.env': 'TOKEN=hunter1\n',
  'AGENTS.md': 'Always write British English.\n',
  '.plnt/bundles/house-style/skill.toml':
    '[meta]\nname = "house-style"\nversion = "1.0.0"\ndescription = "Checks our style."\n[runtime]\ntools = ["read_file"]\n',
  '.plnt/bundles/house-style/prompt.md': 'Check the style.\n',
};

describe('the context of a message', function () {
  const view = useView(this, FILES, { settings: { 'files.autoSave': 'off' } });
  const chips = () => view.role('list', 'Goes with the message').getByRole('listitem');
  const chipsAre = (...labels) =>
    until(async () => String(await chips().allInnerTexts()) === String(labels), `the chips ${labels}`);
  const option = (name) => view.editor.sidebar.getByRole('option', { name });
  const keys = () => view.editor.page.keyboard;
  const sent = () => JSON.stringify(view.model.requests.map(({ body }) => body));

  async function mention(typed, name) {
    await view.box.pressSequentially(typed);
    await option(name).click();
  }

  /** Sends what is in the box to one agent, and gives that agent's first request. */
  async function sendToAgent(turn = 1) {
    view.script = { decide: [plan({ id: 'helper' })], helper: ['Done.'] };
    await view.box.press('Enter');
    await view.ended(turn);
    return view.model.requests.at(-1);
  }

  async function openFile(name) {
    await view.editor.command('Go to File...');
    await view.editor.page.locator('.quick-input-box input').fill(name);
    await view.editor.pick(name.split('/').at(-1));
    await view.editor.page.locator('.editor-instance .monaco-editor.focused').waitFor();
  }

  /** A menu ignores clicks for a moment after it opens, so the item is chosen by key. */
  async function choose(name) {
    await view.editor.page.getByRole('menuitem', { name }).hover();
    await keys().press('Enter');
  }

  beforeEach(() => view.editor.command('View: Close All Editors'));

  it('completes a file from scattered letters by keyboard, and gives the agent its text and AGENTS.md', async () => {
    await view.box.pressSequentially('explain @shpcrt');
    await option('shopping-cart.js src file').and(view.css('[aria-selected="true"]')).waitFor();
    assert.equal(await option('shopping-cart.js').count(), 1, 'an ignored file is not offered');
    assert.equal(
      await view.box.getAttribute('aria-activedescendant'),
      await option('shopping-cart.js').getAttribute('id'),
    );
    await view.box.press('Enter');
    await chipsAre('shopping-cart.js');
    assert.equal(await view.box.inputValue(), 'explain @src/shopping-cart.js ');

    const { text, system, results } = await sendToAgent();
    assert.match(text, /function totalPrice/);
    assert.deepEqual(results, [], 'the agent needed no call of its own');
    assert.match(system + text, /British English/);
    await chipsAre();
    assert.equal(await view.focused(), 'Message');
  });

  it('moves with the arrows, closes on Escape, and leaves an address or an unknown word alone', async () => {
    await view.box.pressSequentially('@');
    await option('Problems').and(view.css('[aria-selected="true"]')).waitFor();
    await view.box.press('ArrowDown');
    await option('Git diff').and(view.css('[aria-selected="true"]')).waitFor();
    await view.editor.screenshot('mentions');
    assert.deepEqual(await faultsOf(view), []);
    await view.box.press('Escape');
    await view.box.pressSequentially('notes me@notes');
    assert.equal(await view.role('listbox').count(), 0);
    await view.box.pressSequentially(' @zzqq');
    assert.match((await sendToAgent()).text, /@notes me@notes @zzqq/);
  });

  it('sends a symbol, a folder, the problems and the git diff, but no secret file through any of them', async () => {
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@localhost', ...args], {
        cwd: view.folder,
      });
    for (const args of [
      ['init', '-q'],
      ['add', '-A'],
      ['commit', '-qm', 'Start'],
    ])
      git(...args);
    put(view.folder, { 'notes.txt': 'second\n', '.env': 'TOKEN=hunter2\n' });
    await openFile('broken.json');
    await view.editor.page.locator('.squiggly-error').waitFor();
    await openFile('src/shopping-cart.js');
    await view.role('button', 'Remove shopping-cart.js').click();
    await until(
      async () => {
        await view.box.fill('@totalPr');
        return option('totalPrice src/shopping-cart.js:5 symbol')
          .waitFor({ timeout: 5000 })
          .then(
            () => true,
            () => false,
          );
      },
      'the language server',
      120_000,
    );
    await option('totalPrice src/shopping-cart.js:5 symbol').click();
    await mention('@checko', 'checkout src folder');
    await mention('@prob', 'Problems');
    await mention('@diff', 'Git diff');
    await mention('@.env', '.env file');
    await chipsAre('totalPrice', 'checkout', 'Problems', 'Git diff', '.env');
    await view.role('note').getByText('.env looks secret').waitFor();
    await view.editor.screenshot('chips');

    const { text } = await sendToAgent();
    assert.match(text, /src\/shopping-cart.js, from line 5:\nexport function totalPrice[^]*?\n}\n<\/symbol>/);
    assert.doesNotMatch(text, /addItem/);
    assert.match(text, /<folder[^]*pay\.js/);
    assert.match(text, /broken\.json:\nline 3: error: Expected comma/);
    assert.match(text, /-first\n\+second/);
    assert.doesNotMatch(sent(), /hunter/);
  });

  it('adds the active file and the selection, each removable, and never a secret file', async () => {
    await openFile('src/shopping-cart.js');
    await keys().press('Control+Home');
    for (let line = 0; line < 3; line++) await keys().press('Shift+ArrowDown');
    await chipsAre('shopping-cart.js', 'shopping-cart.js:1-3');
    await view.role('button', 'Remove shopping-cart.js').click();
    await chipsAre('shopping-cart.js:1-3');
    await view.box.fill('what is this?');
    const { text } = await sendToAgent();
    assert.match(text, /from line 1:\nexport function addItem/);
    assert.doesNotMatch(text.slice(text.indexOf('<selection')), /totalPrice/);

    await openFile('.env');
    await keys().press('Control+A');
    await chipsAre();
    await openFile('notes.txt');
    await chipsAre('notes.txt');
  });

  it('takes a pasted image, scales a huge one down, and keeps the draft when the page and the window are remade', async () => {
    const paste = (side) =>
      view.box.evaluate(async (box, side) => {
        const canvas = new OffscreenCanvas(side || 1, side || 1);
        Object.assign(canvas.getContext('2d'), { fillStyle: 'tomato' }).fillRect(0, 0, side / 2, side);
        const clipboardData = new DataTransfer();
        const content = side ? await canvas.convertToBlob() : 'no image';
        clipboardData.items.add(new File([content], `${side}.png`, { type: 'image/png' }));
        box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
      }, side);
    await paste(0);
    await view.role('alert').getByText('could not be read as an image').waitFor();
    await paste(40);
    await paste(3000);
    await chipsAre('40.png', '3000.png');
    await mention('why is @notes', 'notes.txt file');
    await view.editor.screenshot('images');

    for (const remake of [view.recreate, view.editor.reload]) {
      await remake();
      await chipsAre('40.png', '3000.png', 'notes.txt');
      assert.equal(await view.box.inputValue(), 'why is @notes.txt ');
    }
    const { body } = await sendToAgent();
    const images = body.messages[0].content.filter(({ type }) => type === 'image');
    const widthOf = ({ source }) => Buffer.from(source.data, 'base64').readUInt32BE(16);
    assert.deepEqual(images.map(widthOf), [40, 2000]);
  });

  it('offers "Ask plnt" on a selection and in the explorer, and more from the palette', async () => {
    const { page } = view.editor;
    await openFile('src/checkout/pay.js');
    await keys().press('Control+A');
    await keys().press('Shift+F10');
    await choose('Ask plnt');
    await view.css('textarea:focus').waitFor();
    await view.editor.command('View: Close All Editors');
    await chipsAre('pay.js:1');

    await view.editor.command('View: Show Explorer');
    await page.getByRole('treeitem', { name: 'src', exact: true }).click({ button: 'right' });
    await choose('Ask plnt');
    await chipsAre('pay.js:1', 'src');

    // The message box takes the focus a moment after "Ask plnt", which closes an open quick pick.
    await again(async (timeout) => {
      await view.editor.command('plnt: add a file, symbol or other context');
      await page.getByPlaceholder('A file, a folder').fill('notetx', { timeout });
      await page
        .locator('.quick-input-list .label-name')
        .getByText('notes.txt', { exact: true })
        .click({ timeout });
      await chips().getByText('notes.txt').waitFor({ timeout });
    });
    await chipsAre('pay.js:1', 'src', 'notes.txt');
    await view.box.fill('look');
    assert.match((await sendToAgent()).text, /provider = "till"[^]*<folder[^]*<file label="notes.txt"/);
  });

  it('fixes a problem from the quick fix menu, and tells a follow-up what was accepted and rejected', async () => {
    const edit = call('edit_file', { path: 'broken.json', old_text: '"a": 1', new_text: '"a": 1,' });
    const extra = call('write_file', { path: 'extra.txt', content: 'unasked\n' });
    view.script = { decide: [plan({ id: 'fixer' })], fixer: [edit, extra, 'Fixed.'] };
    const { page } = view.editor;
    await openFile('broken.json');
    await page.locator('.squiggly-error').waitFor();
    await keys().press('F8');
    // VS Code closes the menu, and forgets its actions, whenever the file's problems are computed again.
    await again(async (timeout) => {
      await keys().press('Control+Period');
      await page.locator('.action-widget').getByText('Fix with plnt').waitFor({ timeout });
      await keys().press('Enter');
      await view.role('article', 'Turn 1').waitFor({ timeout });
    });
    await view.ended();
    const { text } = view.model.requests.at(-1);
    assert.match(text, /Fix the problem in broken\.json:3[^]*Expected comma[^]*"b": 2/);

    await page.locator('.monaco-diff-editor .view-line', { hasText: '"a":' }).last().click();
    await view.editor.screenshot('fixed');
    await view.editor.command('plnt: accept file');
    await view.role('region', 'Pending changes').getByText('1 file changed').waitFor();
    await view.role('button', 'Reject all').click();
    await view.role('region', 'Pending changes').waitFor({ state: 'detached' });
    assert.match(read(view.folder, 'broken.json'), /"a": 1,/);
    await view.box.fill('go on');
    const followUp = await sendToAgent(2);
    assert.match(
      followUp.text,
      /broken\.json, 1 change\(s\): the user accepted[^]*extra\.txt, 1 change\(s\): the user rejected/,
    );
  });

  it("completes an agent's name after a slash, the project's own too, and skips the planning call", async () => {
    view.script = { coder: ['Here.'] };
    await view.box.pressSequentially('/');
    await option('house-style Checks our style.').waitFor();
    await view.editor.screenshot('slash');
    await view.box.pressSequentially('coder');
    await view.box.press('Tab');
    await until(async () => (await view.box.inputValue()) === '/coder ');
    await view.box.pressSequentially('hello');
    const before = view.model.requests.length;
    await view.box.press('Enter');
    await view.ended();
    assert.deepEqual(
      view.model.requests.slice(before).map(({ agent }) => agent),
      ['coder'],
    );
  });

  it('keeps a picked agent for the session, until Auto is picked', async () => {
    view.script = { coder: ['One.', 'Two.'], decide: [chat('Three.')] };
    const before = view.model.requests.length;
    await view.editor.command('plnt: select agent');
    await view.editor.page.locator('.quick-input-list').getByText('house-style').waitFor();
    await view.editor.screenshot('agent-picker');
    await view.editor.pick('coder');
    for (const turn of [1, 2, 3]) {
      await view.role('button', 'Agent: coder').waitFor();
      if (turn === 3) {
        await view.role('button', 'Agent: coder').click();
        await view.editor.pick('Auto');
        await view.role('button', 'Agent: Auto').waitFor();
      }
      await view.send('hello');
      await view.ended(turn);
    }
    assert.deepEqual(
      view.model.requests.slice(before).map(({ purpose }) => purpose),
      ['act', 'act', 'decide'],
    );
  });
});
