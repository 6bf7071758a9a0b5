import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { hunksOf } from '../../../src/webview/console/sessions/diff-rows.ts';
import { call, gate } from '../../support/model-server.ts';
import { skip } from '../../support/needs.ts';
import { plan } from '../../support/runtime.ts';
import { put, read, scratch, until } from '../../support/scratch.ts';
import { ADMIN_TOKEN, serveWorld, startServer } from '../../support/server.ts';
import { useWeb } from '../../support/web.ts';

const STORE = `class Store:
    """Notes, by id."""

    def __init__(self):
        self.notes = {}

    def add(self, text):
        id = len(self.notes)
        self.notes[id] = text
        return id

    def get(self, id):
        return self.notes.get(id)

    def remove(self, id):
        del self.notes[id]
`;
const files = { 'app/store.py': STORE };
const edit = (old_text, new_text) => call('edit_file', { path: 'app/store.py', old_text, new_text });
const FIXES = [
  edit('id = len(self.notes)', 'id = max(self.notes, default=0) + 1'),
  edit('del self.notes[id]', 'self.notes.pop(id, None)'),
  call('write_file', { path: 'NOTES.txt', content: '<img src=x onerror=alert(1)>\n' }),
  'Ids are no longer reused, and `remove` takes a missing id. See app/store.py:8.',
];

describe("the console's sessions", function () {
  const web = useWeb(this);
  const { role, click, sees, look, signIn } = web;
  const decide = (name, what) => click(name, role('group', `Decide on ${what}`));

  it('start, show the plan and the run live, and give a tenant diffs, rejection and a patch', async () => {
    const reviewing = gate();
    const review = [
      call('read_file', { path: 'app/store.py' }),
      { text: 'Both fixes hold.', hold: reviewing.hold },
    ];
    const team = plan(
      { id: 'fix', bundle: 'coder', intent: 'Fix how the store makes and removes ids' },
      { id: 'review', bundle: 'code-reviewer', intent: 'Review the fix', depends_on: ['fix'] },
    );
    const script = { decide: [team], agents: { fix: FIXES, review }, synthesize: ['I fixed **two bugs**.'] };
    // In a subfolder of a repository, git applies only paths that start at the repository's top.
    const folder = path.join(scratch(), 'api');
    put(folder, files);
    const server = await startServer(script, { folder });
    execFileSync('git', ['init', '-q', '..'], { cwd: folder, env: server.env });
    const acme = await server.tenant('acme', { installs: ['coder', 'code-reviewer'] });
    await signIn(server, acme.key, 'Sessions');
    await sees('No sessions yet');
    await click('New session');
    await web.page.getByLabel('Workspace').fill('/');
    await web.page.getByLabel('Show me the plan first').check();
    await web.send('Fix the bugs in the store');
    await sees('is not among those that "acme" may work on');
    await look('console-new-session');
    await web.page.getByLabel('Workspace').fill(server.folder);
    await click('Send');
    await role('region', 'Proposed plan').getByRole('button', { name: /^Run/ }).click();
    await sees('Both fixes hold.');
    await sees('2 files changed');
    await look('console-session-running');
    reviewing.release();
    await sees('two bugs', role('region', 'Reply'));

    await click('Review');
    await sees('self.notes.pop(id, None)', role('listitem', 'app/store.py'));
    await sees('<img src=x onerror=alert(1)>', role('listitem', 'NOTES.txt'));
    await look('console-review');
    assert.equal(await web.page.getByRole('button', { name: /^Apply/ }).count(), 0);
    await decide('Reject', 'change 2 of app/store.py');
    await click('Reject', web.dialog);
    await role('listitem', 'app/store.py').getByText('self.notes.pop').waitFor({ state: 'detached' });
    const [download] = await Promise.all([web.page.waitForEvent('download'), click('Patch')]);
    assert.equal(read(server.folder, 'app/store.py'), STORE);
    execFileSync('git', ['apply', await download.path()], { cwd: server.folder, env: server.env });
    assert.equal(
      read(server.folder, 'app/store.py'),
      STORE.replace('len(self.notes)', 'max(self.notes, default=0) + 1'),
    );

    await click('Rename');
    await web.dialog.getByLabel('Title').fill('Store ids');
    await click('Rename', web.dialog);
    await role('heading', 'Store ids').waitFor();
    await acme.session({ workspace: 'demo:shop-cart', bundle: 'coder' });
    await click('All sessions');
    await sees('2 files to review');
    await look('console-sessions');
    await role('searchbox', 'Search sessions').fill('two bugs');
    await role('link', 'No message yet').waitFor({ state: 'detached' });
    await role('link', 'Store ids').click();
    await click('Delete');
    await click('Delete', web.dialog);
    await role('link', 'No message yet').waitFor();
    assert.equal((await acme.call('list_sessions', {})).sessions.length, 1);
  });

  it('let the admin apply and undo, and leave a conflicting file untouched', async () => {
    const server = await startServer({ agents: { coder: FIXES } }, { files });
    const { session_id } = await (await server.tenant('acme')).ask('Fix the store', { bundle: 'coder' });
    await signIn(server, ADMIN_TOKEN);
    await role('heading', 'Tenants').waitFor();
    await web.page.goto(`${server.url}/console#/acme/sessions/${session_id}`);
    await click('Review');
    await decide('Apply', 'change 1 of app/store.py');
    await role('button', 'Undo apply').waitFor();
    assert.match(read(server.folder, 'app/store.py'), /max\(self[^]*del self/);
    await click('Undo apply');
    await role('group', 'Decide on change 2 of app/store.py').waitFor();
    assert.equal(read(server.folder, 'app/store.py'), STORE);

    const mine = STORE.replace('del self.notes[id]', 'raise NotImplementedError');
    put(server.folder, { 'app/store.py': mine });
    await click('Apply all');
    await sees('app/store.py was left untouched.');
    await sees('raise NotImplementedError');
    await look('console-conflict');
    assert.deepEqual([read(server.folder, 'app/store.py'), read(server.folder, 'NOTES.txt')[0]], [mine, '<']);
    await click('Reject all');
    await sees('Nothing is left to review.');
  });

  it("run the project's tests on the pending changes", async () => {
    const project = { ...files, 'package.json': '{"scripts": {"test": "grep pop app/store.py"}}' };
    const server = await startServer(
      { agents: { coder: FIXES } },
      { files: project, env: { PLNT_ALLOW_UNSANDBOXED: '1' } },
    );
    const acme = await server.tenant('acme');
    await acme.ask('Fix the store', { bundle: 'coder' });
    await signIn(server, acme.key, 'Sessions');
    await role('link', 'Fix the store').click();
    await click('Review');
    await click('Run tests');
    await sees(/passed in/);
    await click('Output');
    await sees('self.notes.pop', web.page.locator('.test-run'));
  });

  it('give up their stream while out of sight, catch up, and rewind', async () => {
    const server = await startServer({ agents: { coder: ['One.', ...FIXES] } }, { files });
    const acme = await server.tenant('acme');
    const { session_id } = await acme.ask('first', { bundle: 'coder' });
    const isStream = (message) => message.url().includes('/stream');
    const setHidden = (value) =>
      web.page.evaluate((hidden) => {
        Object.defineProperty(document, 'hidden', { value: hidden, configurable: true });
        document.dispatchEvent(new Event('visibilitychange'));
      }, value);
    await signIn(server, acme.key, 'Sessions');
    await Promise.all([web.page.waitForResponse(isStream), role('link', 'first').click()]);
    await Promise.all([web.page.waitForEvent('requestfailed', isStream), setHidden(true)]);
    await acme.ask('second', { session_id });
    await setHidden(false);
    await sees('2 files changed');

    await role('article', 'Turn 2').hover();
    await click('Rewind to before turn 2');
    await click('Rewind');
    await web.page.getByText('2 files changed').waitFor({ state: 'detached' });
    await until(async () => (await role('textbox', 'Message').inputValue()) === 'second');
  });

  it('stop a run, and go on by themselves when the server is back', async function () {
    if (process.platform === 'win32') skip(this, 'Windows has no SIGTERM');
    const stalled = (text) => ({ text, stall: true });
    const server = await startServer({
      agents: { coder: [stalled('First.'), stalled('Second.'), 'Third.'] },
    });
    const acme = await server.tenant('acme');
    await signIn(server, acme.key, 'Sessions');
    await click('New session');
    await web.page.getByLabel('Agent', { exact: true }).selectOption('coder');
    await web.send('go');
    await sees('First.');
    await click('Stop');
    await server.model.requests[0].closed;
    await click('Try again');
    await sees('Second.');

    await role('textbox', 'Message').fill('a draft');
    server.cli.child.kill('SIGTERM');
    await server.cli.done;
    await sees('plnt was shut down.');
    await sees('Trying again…');
    await serveWorld(server, ['serve', '--port', new URL(server.url).port]);
    await until(async () => !(await web.page.getByText('Trying again…').count()));
    await web.page.reload();
    assert.equal(await role('textbox', 'Message').inputValue(), 'a draft');
    await click('Send');
    await sees('Third.', role('region', 'Reply'));
  });
});

describe("a diff's rows", () => {
  const lines = (count, changes = {}) =>
    Array.from({ length: count }, (_, at) => changes[at + 1] ?? `${at + 1}\r\n`).join('');
  const place = (before, after) => ({
    before: { start: before[0], end: before[1] },
    after: { start: after[0], end: after[1] },
  });
  const drawn = (sides) =>
    hunksOf(sides).map(({ rows }) =>
      rows.map(({ before = '+', after = '-', text }) => `${before}${after}:${text}`).join(' '),
    );

  it('number both sides, and show no line twice', () => {
    const sides = {
      before: lines(5),
      after: lines(5, { 1: 'a\nb\n', 4: '' }),
      places: [place([0, 1], [0, 2]), place([3, 4], [4, 4])],
    };
    assert.deepEqual(drawn(sides), ['1-:1 +1:a +2:b 23:2 34:3', '4-:4 55:5']);
  });

  it('show only what differs of a renamed file', () => {
    const whole = { before: lines(9), places: [place([0, 9], [0, 9])] };
    assert.deepEqual(drawn({ ...whole, after: lines(9, { 9: 'x' }) }), ['66:6 77:7 88:8 9-:9 +9:x']);
    assert.deepEqual(drawn({ ...whole, after: lines(9) }), ['']);
  });
});
