import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { bundleFiles, under } from '../../support/bundles.ts';
import { again } from '../../support/editor.ts';
import { call, gate } from '../../support/model-server.ts';
import { chat, plan } from '../../support/runtime.ts';
import { read, until } from '../../support/scratch.ts';
import { useView } from '../view.ts';

const write = (name) => call('write_file', { path: name, content: `${name}\n` });
const endless = (text) => ({ text, stall: true });

describe('guiding a run from its view', function () {
  const view = useView(this, {
    'app/store.py': 'class Store: pass\n',
    'app/AGENTS.md': 'Use tabs.\n',
    ...under('.plnt/bundles/helper', bundleFiles()),
  });
  const requestsOf = (agent) => view.model.requests.filter((request) => request.agent === agent);
  const click = (name) => view.role('button', name).click();

  it('stops one agent and skips another while the rest go on, and retries them with what depends on them', async () => {
    const working = gate();
    view.script = {
      decide: [plan({ id: 'one' }, { id: 'two' }, { id: 'three', depends_on: ['one'] })],
      one: [endless('Going round.'), 'One, at last.'],
      two: [{ text: 'Two.', hold: working.hold }],
      three: ['Three.'],
      synthesize: ['Only two.', 'All three.'],
    };
    await view.send('count');
    await view.text('Going round.').waitFor();
    await click('Skip three');
    await view.status('three', 'skipped');
    await view.role('button', 'Stop one').press('Enter');
    await view.status('one', 'killed');
    await until(async () => (await view.focused()) === 'Agent one');
    await view.status('two', 'running');
    assert.equal(await view.role('button', /^Retry/).count(), 0);
    working.release();
    await view.ended();

    assert.deepEqual(await view.role('button', /^Retry/).allInnerTexts(), ['Retry one, then three']);
    await click('Retry one, then three');
    await view.ended(2);
    assert.match(await view.role('article', 'Turn 2').innerText(), /All three\.[^]*with the earlier answers/);
    assert.deepEqual([requestsOf('two').length, requestsOf('three').length], [1, 1]);
    assert.match(requestsOf('three')[0].text, /One, at last\./);
    assert.equal(await view.role('button', /^Retry/).count(), 0);
  });

  it('still offers a failed agent after another was retried, and tries a whole turn again', async () => {
    view.script = {
      decide: [plan({ id: 'left' }, { id: 'right' }), chat('Afresh.')],
      left: [{ status: 400, error: 'Bad left.' }, 'Left.'],
      right: [{ status: 400, error: 'Bad right.' }, 'Right.'],
      synthesize: () => 'Merged.',
    };
    await view.send('both sides');
    await view.ended();
    await click('Retry left');
    await view.ended(2);
    await view.role('article', 'Turn 1').getByRole('button', { name: 'Retry right' }).click();
    await view.ended(3);
    await click('Try again');
    await view.ended(4);
    assert.match(await view.role('article', 'Turn 4').innerText(), /both sides[^]*Afresh\./);
  });

  it('says what a rewind takes back, does it, and returns the message to the box', async () => {
    view.script = {
      decide: [plan({ id: 'w' }), plan({ id: 'w' }), plan({ id: 'w' })],
      w: [write('kept.txt'), 'Wrote.', write('second.txt'), 'Wrote.', write('third.txt'), 'Wrote.'],
    };
    for (const [index, text] of ['first', 'second', 'third'].entries()) {
      await view.send(text);
      await view.ended(index + 1);
    }
    await view.role('region', 'Pending changes').getByText('3 files').waitFor();
    const question = view.role('alertdialog');
    await view.role('button', 'Rewind to before turn 2').press('Enter');
    assert.match(
      await question.innerText(),
      /This turn and 1 later one leave the conversation\. Their pending changes to second\.txt and third\.txt are rejected\./,
    );
    await until(() => question.evaluate((box) => box === document.activeElement));
    await view.editor.page.keyboard.press('Escape');
    await question.waitFor({ state: 'hidden' });
    assert.equal(await view.focused(), 'Rewind to before turn 2');
    assert.equal(await view.role('article').count(), 3);

    await click('Rewind to before turn 2');
    await click('Rewind');
    await until(async () => (await view.box.inputValue()) === 'second');
    await view.role('article', 'Turn 2').waitFor({ state: 'hidden' });
    await view.role('region', 'Pending changes').getByText('1 file').waitFor();
    await view.role('region', 'Pending changes').getByRole('button', { name: 'Accept all' }).click();
    await view.text('Accepted 1 change in kept.txt').waitFor();
    assert.equal(fs.existsSync(path.join(view.folder, 'second.txt')), false);

    await click('Rewind to before turn 1');
    assert.match(await question.innerText(), /What you have accepted stays in your files\./);
    await click('Rewind');
    await view.role('list', 'Examples').waitFor();
    assert.equal(read(view.folder, 'kept.txt'), 'kept.txt\n');
  });

  it('never covers an answer to a rewind with the way back to the latest', async () => {
    const long = chat('A line.\n\n'.repeat(40));
    view.script = { decide: [long, long] };
    for (const number of [1, 2]) {
      await view.send('go on');
      await view.ended(number);
    }
    const opener = view.role('button', 'Rewind to before turn 2');
    await opener.evaluate((button) => button.scrollIntoView({ block: 'end' }));
    await opener.press('Enter');
    await until(() => view.role('alertdialog').evaluate((box) => box === document.activeElement));

    /** Scrolls Cancel to that many pixels above the lower edge, and says what has become of the way back. */
    const wayBackAt = (gap) =>
      view.role('button', 'Cancel').evaluate(async (cancel, gap) => {
        const box = cancel.closest('.scroll-box');
        box.scrollTop += cancel.getBoundingClientRect().bottom - box.getBoundingClientRect().bottom + gap;
        for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
        const way = document.querySelector('.to-bottom');
        if (!way.checkVisibility({ visibilityProperty: true })) return 'hidden';
        const [a, b] = [way, cancel].map((each) => each.getBoundingClientRect());
        return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom
          ? 'over'
          : 'clear';
      }, gap);
    await view.editor.screenshot('rewind-opened');
    const seen = [];
    for (const gap of [60, 30, 10, -10, -60]) {
      seen.push(await wayBackAt(gap));
      if (gap === 10) await view.editor.screenshot('rewind-at-the-edge');
    }
    assert.deepEqual(seen, ['clear', 'hidden', 'hidden', 'hidden', 'clear']);
  });

  it("shows a turn's attachments, the rules that an agent follows, and what the user told it", async () => {
    const reading = gate();
    view.script = {
      decide: [plan({ id: 'look' })],
      look: [{ text: 'Looking.', hold: reading.hold }, 'Seen.'],
    };
    // The message box takes the focus a moment after a new chat, which closes an open quick pick.
    await again(async (timeout) => {
      const { page } = view.editor;
      await page.keyboard.press('F1');
      await page.locator('.quick-input-box input').fill('store.py', { timeout });
      await page
        .locator('.quick-input-list .label-name')
        .getByText('store.py', { exact: true })
        .first()
        .click({ timeout });
    });
    await view.css('.composer').getByText('store.py').waitFor();
    await view.send('look at this');
    await view
      .role('list', 'Attached')
      .getByRole('link', { name: /store\.py/ })
      .waitFor();
    await view.text('Looking.').waitFor();
    await view.editor.command('plnt: steer an agent');
    await view.editor.page.getByText('Steer look').waitFor();
    await view.editor.answer('mind the <b>tabs</b>');
    await view.card('look').getByText('You said: mind the <b>tabs</b>').waitFor();
    await view.card('look').getByRole('link', { name: 'app/AGENTS.md' }).click();
    await view.editor.page.getByRole('tab', { name: 'AGENTS.md' }).waitFor();
    reading.release();
    await view.ended();
    assert.match(requestsOf('look').at(-1).text, /mind the <b>tabs<\/b>/);
    await view.editor.command('View: Close All Editors');
  });

  it("asks before a project's own agent starts, also when no plan names it", async () => {
    view.script = { helper: ['Helped.'] };
    await view.send('/helper help');
    assert.match(
      await view.role('region', 'Approval').innerText(),
      /helper wants to start[^]*\.plnt\/bundles\/helper[^]*comes with this project/,
    );
    await view.card('helper').getByText('Waits for your approval').waitFor();
    await click('Allow');
    await view.ended();
    await view.card('helper').getByRole('button', { expanded: false }).click();
    await view.role('button', 'Start helper').waitFor();
  });

  describe('with the plan approved first', () => {
    const three = () => plan({ id: 'a' }, { id: 'b', depends_on: ['a'] }, { id: 'c', depends_on: ['b'] });
    before(() => view.editor.command('plnt: toggle approving the plan first'));

    it('runs what the user kept, with the intents as edited, also after the page was made again', async () => {
      view.script = { decide: [three()], a: ['A.'], c: ['C.'], synthesize: ['A and C.'] };
      await view.send('spell');
      const proposal = view.role('region', 'Proposed plan');
      await view.role('checkbox', 'Keep b').uncheck();
      await proposal.getByText('Starts after a').waitFor();
      await view.role('textbox', 'Intent of c').fill(' ');
      await view.text('Say what c should do, or drop it.').waitFor();
      assert.equal(await view.role('button', 'Run 2 agents').isDisabled(), true);
      await view.role('textbox', 'Intent of c').fill('only the\nlast letter');

      await view.role('tab', 'Files').click();
      await view.recreate();
      await click('Show the plan');
      assert.equal(requestsOf('a').length, 0);
      await view.role('textbox', 'Intent of c').press('Control+Enter');
      await view.ended();
      assert.match(requestsOf('c')[0].text, /only the\nlast letter/);
      assert.equal(requestsOf('b').length, 0);
      await view.role('button', 'c: done, after a').waitFor();
      await view.text('You dropped b.').waitFor();
    });

    it('starts no agent when the plan is cancelled, and proposes again on another try', async () => {
      view.script = { decide: [three(), plan({ id: 'other' })] };
      await view.send('spell');
      await click('Cancel');
      await view.ended();
      assert.equal(await view.css('.card').count(), 0);
      await click('Try again');
      await view.role('checkbox', 'Keep other').uncheck();
      await view.text('Keep at least one agent.').waitFor();
      await click('Cancel');
      await view.ended(2);
    });
  });
});
