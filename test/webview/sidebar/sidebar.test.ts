import assert from 'node:assert/strict';
import { MAX_MESSAGE_LENGTH } from '../../../src/runtime/protocol/operations/control.ts';
import { call } from '../../support/model-server.ts';
import { chat, plan } from '../../support/runtime.ts';
import { until } from '../../support/scratch.ts';
import { useView } from '../view.ts';
import { faultsOf } from './faults.ts';

describe('the sidebar', function () {
  const view = useView(this, { 'app/store.py': 'class Store:\n    pass\n' });

  it('sends on Enter, but not on Shift+Enter or while an input method composes', async () => {
    view.script = { decide: [chat('Hello.')] };
    const height = async () => (await view.box.boundingBox()).height;
    const empty = await height();
    await view.box.press('Enter');
    await view.box.pressSequentially('one');
    for (const key of ['Shift+Enter', 'Shift+Enter', 'Shift+Enter']) await view.box.press(key);
    await view.box.dispatchEvent('keydown', { key: 'Enter', isComposing: true });
    await view.box.pressSequentially('two');
    assert.ok((await height()) > empty);

    await view.box.press('Enter');
    await view.ended();
    assert.equal(await view.css('.task').innerText(), 'one\n\n\ntwo');
    assert.equal(await view.box.inputValue(), '');
    assert.match(await view.css('.composer-foot').innerText(), /\$0\.\d+/);
  });

  it('keeps the text when sending fails', async () => {
    const tooLong = 'word '.repeat(MAX_MESSAGE_LENGTH / 5) + 'more';
    await view.box.fill(tooLong);
    await view.box.press('Enter');
    await view.role('alert').getByText('at most').waitFor();
    assert.equal(await view.box.inputValue(), tooLong);
  });

  it('puts an example into the message box, and lists the installed agents', async () => {
    await view.role('button', 'Explain how this project works').click();
    assert.equal(await view.box.inputValue(), 'Explain how this project works');
    await view.role('button', 'Installed agents').click();
    await view.text('code-reviewer').waitFor();
    await view.role('button', 'Installed agents').click();
  });

  it('labels the scripted demo, which takes no messages', async () => {
    await view.editor.command('plnt: play the scripted demo');
    await view.role('note', 'Scripted demo').waitFor();
    assert.equal(await view.box.count(), 0);
    await view.role('button', 'Stop').click();
    await view.role('button', 'New chat').waitFor();
    assert.equal(await view.role('button', 'Try again').count(), 0);
    await view.role('button', 'New chat').click();
    await view.box.waitFor();
  });

  it('has no serious accessibility fault, and fits 300 pixels, in each theme', async () => {
    assert.deepEqual(await faultsOf(view), []);
    const answer =
      '## Found\n\n1. app/store.py:1, see [the docs](https://example.com)\n\n```python\n# Why\ndef f(x=1): return "a long line that is wider than the sidebar is"\n```\n\n| a | b |\n|---|---|\n| `c` | d |';
    const write = {
      name: 'write_file',
      args: { path: 'a/long/way/down/to/a_file_with_a_long_name.py', content: 'x\n' },
    };
    const execute = { name: 'execute', args: { argv: ['echo', 'hello'], network: true } };
    view.script = {
      decide: [
        chat(answer),
        { status: 400 },
        plan(
          { id: 'review' },
          { id: 'write-the-tests', depends_on: ['review'] },
          { id: 'docs', depends_on: ['review', 'write-the-tests'] },
        ),
      ],
      review: [call('read_file', { path: 'app/store.py' }), 'Fine.'],
      'write-the-tests': [
        { thinking: 'First the file.', calls: [write] },
        { text: 'Now a check.', calls: [execute] },
      ],
    };
    for (const [index, text] of ['hello', 'fail'].entries()) {
      await view.send(text);
      await view.ended(index + 1);
    }
    await view.send('work');
    await view.role('region', 'Approval').waitFor();
    await view.role('region', 'Pending changes').waitFor();

    for (const theme of ['light', 'high-contrast', 'high-contrast-light', 'dark']) {
      await view.editor.theme(theme);
      await view.css(`body[data-vscode-theme-kind="vscode-${theme}"]`).waitFor();
      for (const tab of ['Run', 'Agents', 'Files', 'Events']) {
        await view.role('tab', tab).click();
        await until(() => view.role('tabpanel', tab).locator('.scroll-box').count());
        assert.deepEqual(await faultsOf(view), [], `${tab} in ${theme}`);
      }
    }
    await view.role('button', 'Stop').click();
    await view.role('button', 'Send').waitFor();
    await view.editor.command('plnt: show sessions');
    await view.role('listitem').first().waitFor();
    assert.deepEqual(await faultsOf(view), []);
  });
});
