import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import Database from 'better-sqlite3';
import { EDITOR_TIMEOUT_MS } from '../../support/editor.ts';
import { call, gate } from '../../support/model-server.ts';
import { processesWith } from '../../support/processes.ts';
import { chat, plan } from '../../support/runtime.ts';
import { until } from '../../support/scratch.ts';
import { createView } from '../../webview/view.ts';

const USAGE = { input: 10_000, output: 1000 };

describe('runs outside their view', function () {
  this.timeout(EDITOR_TIMEOUT_MS);
  const view = createView();
  const css = (selector, hasText?) => view.editor.page.locator(selector, { hasText });
  const item = (text?) => css('.statusbar-item[id="plnt.plnt.runs"]', text);
  const badge = () => css('.activitybar .action-item:has([aria-label^="plnt"]) .badge-content');
  const dialog = (name) => css('.monaco-dialog-box').getByRole('button', { name, exact: true });
  const command = (title) => view.editor.command(`plnt: ${title}`);
  const requestsOf = (agent) => view.model.requests.filter((request) => request.agent === agent);
  async function show(text) {
    await view.editor.toast(text).getByRole('button', { name: 'Show' }).click();
  }
  const runtimes = () => processesWith(view.editor.profile, 'runtime.js');

  before(async function () {
    await view.start(this, { 'a.txt': 'one\n' });
  });
  afterEach(view.saveFailure);
  after(view.close);

  it('has a walkthrough, and starts no process and shows no item before the first run', async () => {
    await command('get started');
    for (const [step, words] of [
      ['Watch a run', 'Planned 3 agents'],
      ['Connect a model', 'On your own machine'],
      ['Ask for something', 'Why does a note vanish'],
      ['Stay in control', 'Run 2 agents'],
      ['Review before you accept', 'Change 1 of 2'],
    ]) {
      if (step !== 'Watch a run') await css('.getting-started-step', step).click();
      const media = view.editor.page.frameLocator('iframe.webview.ready').frameLocator('#active-frame');
      const fill = await media.getByText(words).evaluate((text) => getComputedStyle(text).fill);
      assert.notEqual(fill, 'rgb(0, 0, 0)', 'the picture takes the colours of the dark theme');
      await view.editor.screenshot(`walkthrough-${step.split(' ')[0].toLowerCase()}`);
    }
    await view.editor.command('View: Close All Editors');
    await command('rewind to before a turn');
    await view.editor.toast('This chat has no run yet.').waitFor();
    assert.deepEqual(runtimes(), []);
    assert.equal(await item().count(), 0);
  });

  it('starts the runtime as a message is typed, and sends nothing', async () => {
    await view.newChat();
    assert.deepEqual(runtimes(), []);
    await view.box.press('h');
    await until(() => runtimes().length === 1);
    assert.deepEqual(view.model.requests, []);
  });

  it('shows progress and cost, notifies of nothing that is in sight, and logs the run without its text', async () => {
    const [planning, working] = [gate(), gate()];
    view.script = {
      decide: [{ ...plan({ id: 'quick' }, { id: 'slow' }), usage: USAGE, hold: planning.hold }],
      quick: ['Quick.'],
      slow: [{ text: 'Slow.', hold: working.hold }],
      synthesize: ['A private answer.'],
    };
    await view.newChat();
    await view.send('a private question');
    await item('plnt: planning').waitFor();
    planning.release();
    await item(/plnt: 1\/2 agents · \$0\.\d+/).waitFor();
    working.release();
    await item(/plnt: done · \$0\.\d+/).waitFor();
    await view.ended();
    assert.equal(await view.editor.toast('a private question').count(), 0);

    const file = fs
      .readdirSync(view.editor.profile, { recursive: true })
      .findLast((name) => /plnt\.log$/.test(name));
    const log = () => fs.readFileSync(path.join(view.editor.profile, file), 'utf8');
    await until(() => log().includes('Run ended: ok'));
    assert.match(log(), /Decided on quick, slow[^]* slow\] Ended: ok/);
    assert.doesNotMatch(log(), new RegExp(`private|${view.model.key}`));
    await view.newChat();
    await item().waitFor({ state: 'hidden' });
  });

  it('calls the user to each of several hidden sessions that needs them or ends', async () => {
    const [asking, failing] = [gate(), gate()];
    view.script = {
      decide: [plan({ id: 'asks' }), plan({ id: 'fails' })],
      asks: [{ ...call('execute', { argv: ['echo', 'hi'], network: true }), hold: asking.hold }, 'Ran.'],
      fails: () => failing.hold.then(() => ({ status: 400, error: 'No such thing.' })),
    };
    await view.newChat();
    await view.send('install $(pwd) [x](command:plnt.stop)');
    await view.status('asks', 'running');
    await view.newChat();
    await view.send('break it');
    await view.status('fails', 'running');
    await view.editor.command('View: Show Explorer');
    await item('plnt: 2 runs').waitFor();

    asking.release();
    await view.editor.toast('asks wants to run a command').waitFor();
    assert.equal(
      await view.editor.toast('asks wants').locator('.notification-list-item-message a').count(),
      0,
    );
    await item('plnt: 2 runs · approval needed').waitFor();
    failing.release();
    await view.editor.toast(/break it: .*No such thing/).waitFor();
    await badge().getByText('2').waitFor();
    await view.editor.screenshot('status-hidden');

    await show('break it');
    await view.status('fails', 'failed');
    await badge().getByText('1').waitFor();
    await item().click();
    await css('.quick-input-list .monaco-list-row', 'install $(pwd)').waitFor();
    await view.editor.screenshot('status-runs');
    await css('.quick-input-list .monaco-list-row', 'install $(pwd)').click();
    await view.role('region', 'Approval').waitFor();
    await badge().waitFor({ state: 'hidden' });

    await view.editor.command('View: Show Explorer');
    await command("allow or deny an agent's request");
    await css('.monaco-dialog-box', 'echo hi').waitFor();
    await view.editor.screenshot('status-approval');
    await dialog('Allow').click();
    await show('The reply is ready.');
    await view.text('Ran.').waitFor();
    assert.match(requestsOf('asks')[1].results[0].output, /hi/);
  });

  it('approves a plan, steers, stops, retries and rewinds from the palette', async () => {
    const working = gate();
    view.script = {
      decide: [plan({ id: 'a' }, { id: 'b' }, { id: 'c' }), chat('Afresh.')],
      a: [{ text: 'First thought.', hold: working.hold }, 'Second thought.'],
      b: [{ text: 'Endless.', stall: true }, 'B.'],
      synthesize: () => 'Merged.',
    };
    await view.newChat();
    await command('toggle approving the plan first');
    await view.css('.composer [aria-pressed="true"]').waitFor();
    await view.send('three things');
    await item('plnt: approve the plan').waitFor();
    await command('approve the plan');
    const row = (id) => css('.quick-input-list .monaco-list-row', `do the ${id} part`);
    await row('c').getByRole('checkbox').click();
    await row('a').hover();
    await view.editor.screenshot('status-plan');
    await row('a').getByRole('button', { name: 'Edit the intent of a' }).click();
    await css('.quick-input-title', 'Intent of a').waitFor();
    await view.editor.answer('a better idea');
    await css('.quick-input-list .monaco-list-row', 'a better idea').waitFor();
    await view.editor.page.keyboard.press('Enter');
    await view.text('Endless.').waitFor();
    await view.text('First thought.').waitFor();
    assert.match(requestsOf('a')[0].text, /a better idea/);
    assert.equal(await view.card('c').count(), 0);

    await command('steer an agent');
    await view.editor.pick('a');
    await css('.quick-input-title', 'Steer a').waitFor();
    await view.editor.answer('think again');
    await view.text('think again').waitFor();
    await command('stop an agent');
    await view.editor.pick('b');
    await view.status('b', 'killed');
    working.release();
    await view.ended();
    assert.match(requestsOf('a')[1].text, /think again/);

    await command('retry an agent');
    await view.editor.pick('b');
    await view.ended(2);
    assert.equal(requestsOf('b').length, 2);
    await command('retry the last turn');
    await view.text('Afresh.').waitFor();
    await view.ended(3);

    await command('rewind to before a turn');
    await css('.quick-input-list .monaco-list-row', 'Turn 1').click();
    await css('.monaco-dialog-box', 'This turn and 2 later ones leave the conversation.').waitFor();
    await dialog('Rewind').click();
    await until(async () => (await view.box.inputValue()) === 'three things');
    assert.equal(await view.role('article').count(), 0);
  });

  it('says why a run in sight cannot end, and ends it once it can', async () => {
    const planning = gate();
    view.script = { decide: [chat('Hello.'), { ...chat('At last.'), hold: planning.hold }] };
    await view.newChat();
    await view.send('end if you can');
    await view.ended();
    await view.send('again');
    await view.role('article', 'Turn 2').waitFor();
    await item('plnt: planning').waitFor();
    const db = new Database(path.join(view.editor.home, 'tenants/local/data.db'));
    db.exec(`CREATE TRIGGER refuse BEFORE INSERT ON events WHEN new.kind = 'run_finished'
      BEGIN SELECT raise(ABORT, 'no room for it'); END`);
    planning.release();
    await view.editor
      .toast('end if you can: no room for it')
      .waitFor()
      .finally(() => db.exec('DROP TRIGGER refuse').close());
    await view.text('At last.').waitFor();
    await view.ended(2);
  });

  it('tells of a hidden run that ended with the runtime, until its session is deleted', async () => {
    view.script = { decide: [{ text: '', stall: true }] };
    await view.newChat();
    await view.send('wait for ever');
    await item('plnt: planning').waitFor();
    await view.newChat();
    await command('restart the runtime');
    await view.editor.toast('wait for ever').waitFor();
    await item(/plnt: (failed|stopped)/).waitFor();
    await badge().getByText('1').waitFor();
    await command('show sessions');
    await view.text('wait for ever').last().hover();
    await view.role('button', 'Delete “wait for ever”').click();
    await badge().waitFor({ state: 'hidden' });
    await item().waitFor({ state: 'hidden' });
  });
});
