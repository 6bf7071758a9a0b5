import assert from 'node:assert/strict';
import { call, gate } from '../../support/model-server.ts';
import { chat, plan } from '../../support/runtime.ts';
import { read, until } from '../../support/scratch.ts';
import { useView } from '../view.ts';

const HOSTILE_NAME = '[x](command:workbench.action.quit) <img src=x onerror=alert(1)>.txt';

describe('the run view', function () {
  const view = useView(this, {
    'app/store.py': 'class Store:\n    def add(self):\n        pass\n',
    '.env': 'TOKEN=dummy\n',
  });

  it('follows a plan of two agents to the merged reply and the accepted file', async () => {
    const [reviewing, merging] = [gate(), gate()];
    view.script = {
      decide: [plan({ id: 'review', bundle: 'code-reviewer' }, { id: 'tests', depends_on: ['review'] })],
      review: [
        { thinking: 'Start with the store.', ...call('read_file', { path: 'app/store.py' }) },
        { text: 'The method add does nothing.', hold: reviewing.hold },
      ],
      tests: [call('write_file', { path: 'tests/test_store.py', content: 'a = 1\nb = 2\n' }), 'One test.'],
      synthesize: [{ text: 'One **bug** and one test.', hold: merging.hold }],
    };
    await view.send('audit the store');

    await view.card('review').getByText('The method add does nothing.').waitFor();
    assert.match(
      await view.card('review').innerText(),
      /code-reviewer@\d[^]*do the review part[^]*Start with the store[^]*Read\s+app\/store\.py/,
    );
    await view.text('It needs the code.').waitFor();
    await view.role('group', 'Layer 1').getByRole('button', { name: 'review: running' }).waitFor();
    await view
      .role('group', 'Layer 2')
      .getByRole('button', { name: 'tests: waiting, after review' })
      .waitFor();

    reviewing.release();
    await view.text('and one test.').waitFor();
    assert.equal(await view.role('region', 'Reply').count(), 0);
    merging.release();
    await view.ended();
    assert.equal(await view.role('region', 'Reply').locator('strong').innerText(), 'bug');
    await view.text('Merged from 2 answers').waitFor();

    assert.equal(await view.text('The method add does nothing.').count(), 0);
    await view.role('button', 'review: done').click();
    await view.card('review').getByText('The method add does nothing.').waitFor();

    await view.role('tab', 'Files').click();
    assert.match(
      await view.role('region', 'To review').innerText(),
      /test_store\.py tests\s+tests\s+\+2 −0\s+A/,
    );
    assert.match(await view.role('region', 'Read').innerText(), /store\.py app\s+review/);
    await view.role('tab', 'Files').press('ArrowRight');
    await view.role('list', 'Events').getByRole('button', { name: 'parent_decision' }).click();
    await view.text('"depends_on"').first().waitFor();
    await view.role('tab', 'Events').press('ArrowRight');

    await view.role('region', 'Pending changes').getByRole('button', { name: 'Accept all' }).click();
    await view.text('Accepted 1 change in tests/test_store.py').waitFor();
    await view.role('region', 'Pending changes').waitFor({ state: 'hidden' });
    assert.equal(read(view.folder, 'tests/test_store.py'), 'a = 1\nb = 2\n');
  });

  it("shows one agent's answer once, with highlighted code and links to its lines", async () => {
    const answer =
      'The fault is at store.py:2, see `app/store.py:3`.\n\n```python\ndef add(): return "x"\n```';
    view.script = {
      decide: [plan({ id: 'look' })],
      look: [call('read_file', { path: 'app/store.py' }), answer],
    };
    await view.send('find the fault');
    await view.ended();
    await view.card('look').getByRole('button', { expanded: false }).click();
    await view.role('link', 'app/store.py').waitFor();
    assert.equal(await view.text('The fault is at').count(), 1);
    assert.deepEqual(await view.css('.reply .hljs-keyword').allInnerTexts(), ['def', 'return']);

    const { page } = view.editor;
    for (const [link, place] of [
      ['store.py:2', 'Ln 2, Col 1'],
      ['app/store.py:3', 'Ln 3, Col 1'],
    ]) {
      await view.role('link', link).click();
      await page.locator('.statusbar').getByText(place).waitFor();
    }

    await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await view.role('button', 'Copy code').click();
    await until(
      async () => (await page.evaluate(() => navigator.clipboard.readText())) === 'def add(): return "x"',
    );
  });

  it('says that a linked file is missing, until that is dismissed', async () => {
    view.script = { decide: [chat('See gone.py:2.')] };
    await view.send('where?');
    await view.role('link', 'gone.py:2').click();
    const problem = view.text('There is no file "gone.py"');
    await problem.waitFor();
    await view.editor.screenshot('missing-file');
    await view.role('button', 'Dismiss').click();
    await problem.waitFor({ state: 'hidden' });
  });

  it('keeps hostile Markdown and file names as text, and fetches nothing', async () => {
    const hostile = [
      '<script>document.title = "owned"</script>',
      '<img src="http://127.0.0.1/tag.png" onerror="document.title = 1">',
      '![secret](http://127.0.0.1/image.png)',
      '[run](command:workbench.action.quit)',
      '[script](javascript:alert(1))',
      '<vscode://settings>',
      '[local](file:///etc/hosts)',
      '[data](data:text/html,hello)',
    ];
    const text = `${hostile.join('\n\n')}\n\n\`\`\`html"><b>\n<b onclick="x()">bold</b>\n\`\`\``;
    view.script = {
      decide: [plan({ id: 'write', intent: hostile[1] })],
      write: [{ text, ...call('write_file', { path: HOSTILE_NAME, content: text }) }, text],
    };
    const fetched = [];
    view.editor.page.on(
      'request',
      (request) => /(tag|image)\.png|\/x$/.test(request.url()) && fetched.push(request.url()),
    );
    await view.evaluate(() => {
      window.refused = [];
      document.addEventListener('securitypolicyviolation', (event) =>
        window.refused.push(event.violatedDirective),
      );
    });
    await view.send(hostile[0]);
    await view.ended();

    const shown = await view.role('region', 'Reply').innerText();
    for (const line of [...hostile, '<b onclick="x()">bold</b>']) assert.ok(shown.includes(line), line);
    await view.card('write').getByRole('button', { expanded: false }).click();
    await view.role('button', `Write ${HOSTILE_NAME}`).press('Enter');
    for (const tab of ['Run', 'Agents', 'Files', 'Events']) {
      await view.role('tab', tab).click();
      await view
        .role('tabpanel', tab)
        .getByText(tab === 'Agents' ? hostile[1] : HOSTILE_NAME)
        .first()
        .waitFor();
      assert.equal(await view.css('#root :is(img, script, b, iframe, [onerror], [onclick])').count(), 0);
      const targets = await view
        .css('a')
        .evaluateAll((links) => links.map((link) => link.getAttribute('href')));
      assert.deepEqual(
        targets.filter((href) => !/^(#$|https?:\/\/)/.test(href)),
        [],
      );
    }
    assert.deepEqual(fetched, []);
    assert.deepEqual(await view.evaluate(() => [document.title, window.refused]), ['plnt', []]);
  });

  it('asks before a command, on whichever tab is open, and shows its output as it runs', async () => {
    const script = 'echo started; sleep 600';
    const execute = (...argv) => call('execute', { argv, network: true });
    view.script = {
      decide: [plan({ id: 'run' })],
      run: [execute('echo', 'a\u202eb c'), execute('sh', '-c', script)],
    };
    await view.send('run it');
    await view.role('tab', 'Files').click();

    const approval = view.role('region', 'Approval');
    assert.equal(await approval.locator('pre').innerText(), 'echo "a\\u{202e}b c"');
    await approval.getByText(/^(needs the network|not sandboxed)$/).waitFor();
    await view.role('button', 'Allow this command here from now on').waitFor();
    await view.role('button', 'Deny').click();
    await approval.getByText(script).waitFor();
    await view.role('tab', 'Run').click();
    await view.role('img', 'Denied').waitFor();
    await view.role('button', 'Allow').click();
    await view.card('run').getByText('started', { exact: true }).waitFor();
    assert.equal(await approval.count(), 0);

    await view.role('button', '1 path left out of the private copy').click();
    await view.text('plnt.workspace.include').waitFor();
    await view.role('button', 'Stop').click();
    await view.status('run', 'killed');
    await view.ended();
  });

  it('shows a retry and a guardrail in the card', async () => {
    view.script = {
      decide: [plan({ id: 'review', bundle: 'code-reviewer' })],
      review: [
        { status: 529, headers: { 'retry-after-ms': '1' } },
        'A guess.',
        call('read_file', { path: 'app/store.py' }),
        'Read.',
      ],
    };
    await view.send('review it');
    await view.ended();
    await view.card('review').getByRole('button', { expanded: false }).click();
    await view.text('Trying again in').waitFor();
    await view.text('Answered before using read_file; asked again.').waitFor();
    assert.equal(await view.text('A guess.').count(), 0);
  });

  it('names the fix for an error, and sends the message again', async () => {
    view.script = { decide: [{ status: 401 }, chat('Hello.')] };
    await view.send('hello there');
    assert.match(await view.role('alert').locator('.hint').innerText(), /key/i);
    await view.role('button', 'Try again').click();
    await view.ended(2);
    assert.match(await view.role('article', 'Turn 2').innerText(), /hello there[^]*Hello\./);
    assert.equal(await view.role('alert').count(), 0);
  });
});
