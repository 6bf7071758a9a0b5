import assert from 'node:assert/strict';
import { gate } from '../../support/model-server.ts';
import { chat, plan } from '../../support/runtime.ts';
import { until } from '../../support/scratch.ts';
import { useView } from '../view.ts';
import { FILES, IDS, longScript, SETTINGS, STEPS } from './long-script.ts';

describe('a long session in the run view', function () {
  const view = useView(this, FILES, { settings: SETTINGS });
  const scroll = () =>
    view.css('.scroll-box').evaluate(({ scrollTop, scrollHeight, clientHeight }) => ({
      top: Math.round(scrollTop),
      atBottom: scrollHeight > clientHeight && scrollHeight - scrollTop - clientHeight < 2,
    }));

  it('keeps the page and each update small over 20,000 events, and is restored when made again', async () => {
    // Every agent waits before these steps: once early, once late. One step's updates are measured after each.
    const stops = new Map([1, 2, STEPS - 1, STEPS].map((step) => [step, gate()]));
    view.script = longScript((step) => ({ hold: stops.get(step)?.hold }));
    const reach = (step) =>
      Promise.all(IDS.map((id) => view.card(id).getByText(`Step ${step}.`).waitFor({ timeout: 240_000 })));
    const measure = async (step) => {
      await reach(step);
      await view.evaluate(() => {
        window.received = 0;
        window.onmessage = ({ data }) => (window.received += JSON.stringify(data).length);
      });
      stops.get(step).release();
      await reach(step + 1);
      return view.evaluate(() => ({
        bytes: window.received,
        elements: document.querySelectorAll('*').length,
      }));
    };

    await view.send('read it all');
    const early = await measure(1);
    stops.get(2).release();
    const late = await measure(STEPS - 1);
    assert.equal(late.elements, early.elements);
    assert.ok(early.bytes > 0 && late.bytes < early.bytes * 1.2, `${early.bytes} bytes, then ${late.bytes}`);

    await until(async () => (await scroll()).atBottom);
    await view.box.fill('an unsent\nthought');
    await view.card('east').getByRole('button', { name: 'Spec' }).click();
    await view.css('.scroll-box').evaluate(
      (box) =>
        new Promise((resolve) => {
          box.addEventListener('scrollend', resolve);
          box.scrollTop = 123;
        }),
    );
    await view.role('tab', 'Events').click();
    const [, stored] = /of (\d+)/.exec(await view.css('.pager').innerText());
    assert.ok(Number(stored) > 20_000, stored);

    await view.recreate();
    assert.equal(await view.box.inputValue(), 'an unsent\nthought');
    await view.role('list', 'Events').waitFor();
    assert.ok((await view.role('listitem').count()) <= 100);
    await view.role('tab', 'Run').click();
    await reach(STEPS);
    await view.card('east').getByRole('button', { name: 'Spec', expanded: true }).waitFor();
    assert.equal((await scroll()).top, 123);

    stops.get(STEPS).release();
    await view.ended();
    await view.text('All read.').waitFor();
  });

  it('follows the bottom only while the user is there', async () => {
    const long = (word) => Array.from({ length: 60 }, (_, index) => `${word} ${index}`).join('\n\n');
    const [first, second] = [gate(), gate()];
    const read = { name: 'read_file', args: { path: 'lines.txt', start: 1, end: 1 } };
    view.script = {
      decide: [plan({ id: 'talk' })],
      talk: [
        { text: long('First'), calls: [read], hold: first.hold },
        { text: long('Second'), hold: second.hold },
      ],
    };
    await view.send('talk');
    await view.text('First 59').waitFor();
    await until(async () => (await scroll()).atBottom);

    await view.css('.scroll-box').evaluate((box) => void (box.scrollTop = 40));
    await view.role('button', 'Go to the latest').waitFor();
    first.release();
    await view.text('Second 59').waitFor();
    assert.deepEqual(await scroll(), { top: 40, atBottom: false });

    await view.role('button', 'Go to the latest').click();
    second.release();
    await view.ended();
    await until(async () => (await scroll()).atBottom);
  });

  it('shows the latest turns, and earlier ones when asked', async () => {
    view.script = { decide: () => chat('Hello.') };
    for (let turn = 1; turn <= 10; turn++) {
      await view.send(`message ${turn}`);
      await view.ended(turn);
    }
    assert.equal(await view.role('article').count(), 8);
    await view.role('button', 'Show 2 earlier turns').click();
    await view.role('article', 'Turn 1').waitFor();
  });
});
