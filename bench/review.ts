// How a large review answers in real VS Code, served by code-server to headless Chromium, with a scripted model.
// Usage: node bench/review.ts. Exits 1 if a target is missed.
import assert from 'node:assert/strict';
import { button, reply, send } from '../test/extension/on-screen.ts';
import { action, bar } from '../test/extension/review/on-screen.ts';
import { numbered, shell, startAgents } from '../test/extension/scripted-agents.ts';
import { openEditor } from '../test/support/editor.ts';
import { put, read, scratch } from '../test/support/scratch.ts';
import { median, report } from './support/measure.ts';

const ROUNDS = 5;
/** For a step that the user repeats, for one that reloads 50,000 lines, and for one over the whole review. */
const STEP = { limit: 500 };
const LONG_STEP = { limit: 1000 };
const WHOLE = { limit: 3000 };
const BAR = '.review-widget';

const nameOf = (n: number): string => `f${String(n).padStart(3, '0')}.txt`;

const folder = scratch({
  ...Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`src/${nameOf(n)}`, numbered(200)])),
  'long.txt': numbered(50_000),
});
const model = await startAgents();
const editor = await openEditor(
  { timeout() {}, runnable: () => ({}), skip: () => assert.fail('This needs code-server and Chromium.') },
  { folder, env: { ...model.env, PLNT_ALLOW_UNSANDBOXED: '1' } },
);
const { page } = editor;
const row = (name: string) => page.getByRole('treeitem', { name });
const titled = (name: RegExp) => action(page.locator('.editor-actions'), name);

/** From the last click or key of `act` to the first painted frame in which an element has the text, or with `gone` none has. */
async function until(selector: string, text: string, act: () => unknown, gone = false): Promise<number> {
  await page.evaluate(
    ([selector, text, gone]) => {
      let start = performance.now();
      const inputs = new AbortController();
      for (const type of ['mousedown', 'keydown'])
        addEventListener(type, ({ timeStamp }) => (start = timeStamp), {
          capture: true,
          signal: inputs.signal,
        });
      window.timing = new Promise((resolve) => {
        const look = () => {
          const found = [...document.querySelectorAll(selector)].some(({ textContent }) =>
            textContent.includes(text),
          );
          if (found === gone) return requestAnimationFrame(look);
          inputs.abort();
          return setTimeout(() => resolve(performance.now() - start));
        };
        look();
      });
    },
    [selector, text, gone],
  );
  await act();
  return page.evaluate(() =>
    Promise.race([
      window.timing,
      new Promise((_, fail) => setTimeout(() => fail(new Error('No answer.')), 60_000)),
    ]),
  );
}

async function repeat(name: string, measure: (round: number) => Promise<number>, goal = STEP): Promise<void> {
  const samples = [];
  for (let round = 1; round <= ROUNDS; round++) samples.push(await measure(round));
  report(name, median(samples), goal);
}

async function scenario(title: string, command: string, steps: () => Promise<void>): Promise<void> {
  console.log(title);
  model.plan({ coder: [shell(command)] });
  await send(editor, 'change it');
  await reply(editor);
  await bar(editor, 'Change 1 of').waitFor();
  await page.evaluate(() => {
    window.longest = 0;
    new PerformanceObserver((list) => {
      for (const { duration } of list.getEntries()) window.longest = Math.max(window.longest, duration);
    }).observe({ type: 'longtask' });
  });
  await steps();
  const acceptAll = () => editor.command('plnt: accept all changes');
  report('accept all', await until('.notification-toast', 'Accepted', acceptAll), WHOLE);
  report("the window's longest freeze", await page.evaluate(() => window.longest), STEP);
  await editor.command('Notifications: Clear All Notifications');
}

try {
  await scenario(
    '500 files of 200 lines, two hunks each',
    "sed -i -E 's/^line (5|9)$/changed/' src/*",
    async () => {
      await repeat('open a file', (n) => until('.tab.active', nameOf(n), () => row(nameOf(n)).click()));
      await repeat('accept a file, and show the next', (n) =>
        until('.tab.active', nameOf(ROUNDS + n), () => titled(/accept file/).click()),
      );
      await repeat('accept a hunk', async (n) => {
        await until('.tab.active', nameOf(n - 1), () => row(nameOf(n - 1)).click());
        return until(BAR, 'Change 1 of 1', () => action(bar(editor, '1 of 2'), /^Accept/).click());
      });
      const review = () => editor.command('plnt: show all changes');
      report('open the all-files diff', await until(`.multiDiffEntry ${BAR}`, 'Change 1', review), WHOLE);
      await editor.command('plnt: run checks');
      await editor.answer('true');
      await button(editor.sidebar, 'Run again').waitFor();
      await repeat('checks out of date after an edit', async (n) => {
        const ms = await until('.pane-header', 'out of date', () => put(folder, { 'long.txt': `${n}` }));
        await until('.pane-header', 'passed', () => put(folder, { 'long.txt': numbered(50_000) }));
        return ms;
      });
    },
  );
  assert.match(read(folder, `src/${nameOf(499)}`), /changed/);

  await scenario(
    'one file of 50,000 lines, with 500 hunks',
    "sed -i -E 's/^line .*01$/& changed/; s/^line 1$/first/' long.txt",
    async () => {
      await repeat(
        'open its diff',
        async () => {
          await editor.command('View: Close All Editors');
          await page.locator(BAR).first().waitFor({ state: 'detached' });
          return until(BAR, 'Change 1 of 500', () => row('long.txt').click());
        },
        LONG_STEP,
      );
      await page.locator('.modified .view-line', { hasText: 'first' }).click();
      await repeat('go to the next change', (n) =>
        until('.view-line', `${n}01\u00a0changed`, () => page.keyboard.press('Alt+F5')),
      );
      await repeat(
        'accept a hunk',
        (n) => until(BAR, `of ${500 - n}`, () => page.keyboard.press('ControlOrMeta+Enter')),
        LONG_STEP,
      );
      await repeat(
        'reject a hunk',
        (n) => until(BAR, `of ${500 - ROUNDS - n}`, () => page.keyboard.press('ControlOrMeta+Backspace')),
        LONG_STEP,
      );
    },
  );
  assert.match(read(folder, 'long.txt'), /49901 changed/);
} catch (error) {
  await editor.screenshot('failed-bench-review');
  throw error;
} finally {
  await editor.close();
  await model.close();
}
