import assert from 'node:assert/strict';
import axe from 'axe-core';
import { screenshot } from '../../support/browser.ts';
import { bundleFiles, MCP_SERVER, under } from '../../support/bundles.ts';
import { call, gate } from '../../support/model-server.ts';
import { plan } from '../../support/runtime.ts';
import { useView } from '../view.ts';

const REPLY = `## Findings

The id is **reused**, see \`app/store.py:2\` and [the guide](https://example.com/guide).

| Where | What |
|---|---|
| add | Counts the notes |

\`\`\`python
def add(self, title: str = "a rather long default, so that this line has to scroll"):  # counts
    return len(self.notes) + 1
\`\`\`

> Keep a counter that only rises.`;

describe('the run view for every user', function () {
  const view = useView(
    this,
    {
      'app/store.py': 'class Store:\n    def add(self):\n        pass\n',
      'AGENTS.md': 'Use tabs.\n',
      '.env': 'TOKEN=dummy\n',
      '.mcp.json': JSON.stringify({
        servers: { ref: { command: process.execPath, args: [MCP_SERVER, 'stdio'] } },
      }),
      ...under('.plnt/bundles/helper', bundleFiles({ more: '[mcp]\nservers = ["ref"]' })),
    },
    { settings: { 'plnt.run.approvePlan': true } },
  );
  const click = (name) => view.role('button', name).click();

  /** The serious faults that axe finds, and whatever sticks out of the side bar. */
  async function faultsOf(state) {
    await view.editor.page.mouse.move(700, 500);
    await screenshot(view.editor.page.locator('.part.sidebar'), `run-${state}`);
    const frame = await (await view.css('body').elementHandle()).ownerFrame();
    if (await frame.evaluate('!window.axe')) await frame.evaluate(axe.source);
    const faults = await frame.evaluate(async () => {
      // The page is transparent, and axe can't see the side bar behind it.
      document.documentElement.style.background = 'var(--vscode-sideBar-background)';
      const { violations } = await window.axe.run('#root', { resultTypes: ['violations'] });
      const wide = [...document.querySelectorAll('.scroll-box, .approval')].filter(
        (box) => box.scrollWidth > box.clientWidth,
      );
      return violations
        .filter(({ impact }) => impact === 'serious' || impact === 'critical')
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id} ${node.target}: ${node.failureSummary}`))
        .concat(wide.map((box) => `${box.className} is too wide`));
    });
    return faults.map((fault) => `${state}: ${fault}`);
  }

  for (const theme of ['dark', 'light', 'high-contrast']) {
    it(`has no serious fault in any state, in the ${theme} theme`, async () => {
      await view.editor.theme(theme);
      const faults = [];
      const audit = async (state) => faults.push(...(await faultsOf(`${theme}-${state}`)));
      const [planning, reviewing] = [gate(), gate()];
      const agents = [
        { id: 'review', bundle: 'code-reviewer', intent: 'Find out why an id is reused after a delete.' },
        { id: 'helper', bundle: 'helper' },
        { id: 'tests', role: 'test author', depends_on: ['review', 'helper'] },
        { id: 'notes', bundle: 'changelog-writer', depends_on: ['tests'] },
      ];
      view.script = {
        decide: [{ ...plan(...agents), hold: planning.hold }, { status: 401 }],
        review: [
          { thinking: 'Start with the store.', ...call('read_file', { path: 'app/store.py' }) },
          { status: 529, headers: { 'retry-after-ms': '1' } },
          { text: 'The method add does nothing.', hold: reviewing.hold },
          'It still does nothing.',
        ],
        helper: [call('ref__echo', { message: 'hello' }), { status: 400, error: 'The request was refused.' }],
        tests: [
          call('edit_file', { path: 'app/store.py', old_text: 'pass', new_text: 'return 1' }),
          call('execute', { argv: ['sh', '-c', 'echo installed'], network: true }),
          'One test.',
        ],
        synthesize: [REPLY],
      };
      const asked = (text) => view.role('region', 'Approval').getByText(text).waitFor();

      await view.editor.page.keyboard.press('F1');
      await view.editor.page.locator('.quick-input-box input').fill('store.py');
      await view.editor.pick('store.py');
      await view.css('.composer').getByText('store.py').waitFor();
      await view.send('Why is an id reused? Fix it, with a test.');
      await view.text('Planning…').waitFor();
      await audit('planning');
      planning.release();
      await view.role('checkbox', 'Keep notes').uncheck();
      await audit('proposal');
      await click('Run 3 agents');

      await view.text('The method add does nothing.').waitFor();
      await asked('Tools of its own');
      await audit('project-agent');
      await click('Allow');
      await asked('wants to start an MCP server');
      await audit('project-server');
      await click('Allow');
      await asked('wants to call an MCP tool');
      await audit('mcp-tool');
      await click('Deny');
      await view.status('helper', 'failed');
      await view.editor.command('plnt: steer an agent');
      await view.editor.page.getByText('Steer review').waitFor();
      await view.editor.answer('Look at delete too');
      await view.text('Look at delete too').waitFor();
      await audit('running');
      reviewing.release();
      await asked('wants to run a command');
      await audit('command');
      await click('Allow');
      await view.ended();
      await audit('reply');

      await click('Rewind to before turn 1');
      await audit('rewind');
      await click('Cancel');
      for (const tab of ['Run', 'Agents', 'Files', 'Events']) {
        await view.role('tab', tab).click();
        const panel = view.role('tabpanel', tab);
        if (tab === 'Events') await panel.getByRole('button', { name: 'run_finished' }).click();
        else while (await panel.evaluate(unfold));
        await audit(tab.toLowerCase());
      }
      await view.role('tab', 'Run').click();
      await view.send('again');
      await view.ended(2);
      await audit('error');
      assert.deepEqual(faults, []);
    });
  }
});

function unfold(panel) {
  const folded = panel.querySelectorAll('[aria-expanded="false"]');
  for (const button of folded) button.click();
  return folded.length;
}
