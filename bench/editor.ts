// What the user waits for in real VS Code, served by code-server to headless Chromium, with a scripted model.
// Usage: node bench/editor.ts [--rounds 9]. Exits 1 if a target is missed.
import path from 'node:path';
import { parseArgs } from 'node:util';
import Database from 'better-sqlite3';
import { call } from '../test/support/model-server.ts';
import { processesWith } from '../test/support/processes.ts';
import { chat, plan } from '../test/support/runtime.ts';
import { until } from '../test/support/scratch.ts';
import { FILES, IDS, longScript, SETTINGS, STEPS } from '../test/webview/run/long-script.ts';
import { createView } from '../test/webview/view.ts';
import { median, report } from './support/measure.ts';

const { values } = parseArgs({ options: { rounds: { type: 'string', default: '9' } } });
const ROUNDS = Number(values.rounds);
/** A fast typist. */
const KEYSTROKE_MS = 80;
const PROSE = 'A **sentence** with `code` and a path, lines.txt:12, in it.\n\n'.repeat(40);

/** The page and this process share the machine's clock. */
const now = (): number => performance.timeOrigin + performance.now();

const view = createView();
const noMocha = {
  timeout() {},
  runnable: () => ({
    set skipReason(reason: string) {
      throw new Error(reason);
    },
  }),
};

async function samples<T>(count: number, measure: (round: number) => Promise<T>): Promise<T[]> {
  const all = [];
  for (let round = 0; round < count; round++) all.push(await measure(round));
  return all;
}

/** Does `act`, and gives the time of the page's `type` event and of the first frame that has `selector` drawn. */
async function inPage(
  type: string,
  selector: string,
  act: () => Promise<unknown>,
): Promise<[number, number]> {
  await view.evaluate(
    (_body, [type, selector]) => {
      window.timing = new Promise((resolve) => {
        const at = (time) => performance.timeOrigin + time;
        const wait = ({ timeStamp }) => {
          const look = () => {
            if (!document.querySelector(selector)) return requestAnimationFrame(look);
            // A task after a frame's callback runs once that frame is painted.
            return setTimeout(() => resolve([at(timeStamp), at(performance.now())]));
          };
          requestAnimationFrame(look);
        };
        addEventListener(type, wait, { capture: true, once: true });
      });
    },
    [type, selector],
  );
  await act();
  return view.evaluate(() => window.timing);
}

/**
 * Loading our code and running `activate`, from the editor's own table. It starts the clock for all extensions that
 * one event activates and then loads them in turn, so each one's loading includes that of those before it.
 */
async function activationTimes(): Promise<{ own: number; shown: number }> {
  const { page, command } = view.editor;
  await command('Developer: Startup Performance');
  await page.locator('.view-line', { hasText: 'System Info' }).waitFor();
  await page.keyboard.press('ControlOrMeta+f');
  await page.locator('.find-widget').getByPlaceholder('Find').fill('plnt.plnt');
  await page.locator('.view-line', { hasText: 'plnt.plnt' }).first().waitFor();
  const rows = (await page.locator('.view-line').allInnerTexts())
    .map((line) => line.split('|').map((cell) => cell.trim()))
    .map(([, id, , load, call, , event]) => ({ id, event, load: Number(load), call: Number(call) }));
  const { load, call, event } = rows.find(({ id }) => id === 'plnt.plnt');
  const before = Math.max(
    0,
    ...rows.filter((row) => row.event === event && row.load < load).map((row) => row.load),
  );
  await command('View: Close All Editors');
  return { own: load - before + call, shown: load + call };
}

async function activation(): Promise<void> {
  const { editor } = view;
  let processes = 0;
  const shown: number[] = [];
  const own = await samples(Math.min(ROUNDS, 5), async (round) => {
    if (round) await editor.reload();
    await editor.command('Developer: Show Running Extensions');
    await editor.page.locator('.runtime-extensions-editor .extension', { hasText: 'plnt' }).waitFor();
    const times = await activationTimes();
    shown.push(times.shown);
    processes += processesWith(editor.profile, 'plnt.plnt-').length;
    return times.own;
  });
  report('activation', median(own), { limit: 50 });
  report('  with the extensions that load just before', median(shown));
  console.log(`  child processes before first use: ${processes}  (none: ${processes ? 'MISSED' : 'met'})`);
  if (processes) process.exitCode = 1;
}

/** When the runtime stored the latest message. Before that, the time is mostly the editor's own relaying. */
function storedAt(): number {
  const db = new Database(path.join(view.editor.home, 'tenants/local/data.db'), { readonly: true });
  const ts = db.prepare("SELECT max(ts) FROM events WHERE kind = 'user_message'").pluck().get();
  db.close();
  return ts * 1000;
}

async function enterToRequest(): Promise<void> {
  let arrived = 0;
  const inRuntime: number[] = [];
  view.script = { decide: () => ((arrived = now()), chat('Hello.')) };
  const send = async (turn: number, message = 'hello'): Promise<number> => {
    await view.box.pressSequentially(message, { delay: KEYSTROKE_MS });
    const [pressed] = await inPage('keydown', `[aria-label="Turn ${turn}"] .turn-footer`, () =>
      view.box.press('Enter'),
    );
    inRuntime.push(arrived - storedAt());
    return arrived - pressed;
  };
  report('Enter to request, first of all', await send(1, 'what is in this folder?'));
  const followUps = await samples(ROUNDS, (round) => send(round + 2));
  report('Enter to request, follow-up', median(followUps), { limit: 30 });
  const fresh = await samples(ROUNDS, () => view.newChat().then(() => send(1)));
  report('Enter to request, new session', median(fresh), { limit: 30 });
  report('  of which after the message is stored', median(inRuntime));
}

/** Three agents stream and a fourth runs a command. The run ends only once that command has. */
async function stopToSilence(): Promise<void> {
  const times = await samples(ROUNDS, async () => {
    const closings: Promise<number>[] = [];
    const talk = (request) => {
      closings.push(request.closed.then(now));
      return { text: PROSE, delayMs: 20, stall: true };
    };
    view.script = {
      decide: [plan(...IDS.map((id) => ({ id })))],
      ...Object.fromEntries(IDS.map((id) => [id, talk])),
      [IDS[0]]: [call('execute', { argv: ['sh', '-c', 'while :; do echo busy; sleep 0.05; done'] })],
    };
    await view.newChat();
    await view.send('go on and on');
    await view.css('.output.live').waitFor();
    await until(() => closings.length === IDS.length - 1);
    const [clicked, drawn] = await inPage('click', '.turn > .notice', () =>
      view.role('button', 'Stop').click(),
    );
    return Math.max(drawn, ...(await Promise.all(closings))) - clicked;
  });
  report('Stop to silence', median(times), { limit: 250 });
}

/** The longest task of the window's main thread, which the sidebar shares, while 20,000 events stream in. */
async function longestTask(): Promise<{ wall: number; cpu: number }> {
  const { page } = view.editor;
  const browser = page.context().browser();
  view.script = longScript((step) => (step === STEPS ? { text: PROSE, delayMs: 5 } : {}));
  await view.newChat();
  await view.box.fill('read it all');
  await browser.startTracing(page, { categories: ['toplevel'] });
  await inPage('keydown', '.turn-footer', () => view.box.press('Enter'));
  const { traceEvents } = JSON.parse((await browser.stopTracing()).toString());
  const main = traceEvents.filter(({ args }) => args?.name === 'CrRendererMain').map(({ tid }) => tid);
  const tasks = traceEvents.filter(({ ph, tid }) => ph === 'X' && main.includes(tid));
  const longest = (field: string): number =>
    tasks.reduce((most, task) => Math.max(most, task[field] ?? 0), 0) / 1000;
  return { wall: longest('dur'), cpu: longest('tdur') };
}

async function longSession(): Promise<void> {
  const tasks = await samples(Math.min(ROUNDS, 5), longestTask);
  report('20,000 events, longest task', median(tasks.map(({ wall }) => wall)), { limit: 50 });
  report('  the most CPU time in one task', median(tasks.map(({ cpu }) => cpu)));
  console.log(
    `  each round: ${tasks.map(({ wall, cpu }) => `${wall.toFixed(0)} (CPU ${cpu.toFixed(0)})`).join(', ')}`,
  );

  const open = async (): Promise<number> => {
    await view.editor.command('plnt: show sessions');
    const row = view.role('list', 'Sessions').getByText('read it all').first();
    await row.waitFor();
    const [clicked, drawn] = await inPage('click', '.turn-footer', () => row.click());
    await view.newChat();
    return drawn - clicked;
  };
  await view.newChat();
  report('20,000 events, open again', median(await samples(ROUNDS, open)), { limit: 500 });
  const cold = await samples(Math.min(ROUNDS, 5), async () => {
    await view.editor.command('plnt: restart the runtime');
    return open();
  });
  report('20,000 events, open in a new runtime', median(cold), { limit: 500 });
}

try {
  // Where no sandbox works, the command would wait for approval.
  await view.start(noMocha, FILES, { settings: SETTINGS, env: { PLNT_ALLOW_UNSANDBOXED: '1' } });
  console.log('In the editor');
  await activation();
  await view.newChat();
  await enterToRequest();
  await stopToSilence();
  await longSession();
} finally {
  await view.close();
}
