import assert from 'node:assert/strict';
import { call } from '../../support/model-server.ts';
import { plan } from '../../support/runtime.ts';
import { startServer } from '../../support/server.ts';
import { useWeb } from '../../support/web.ts';

const args = ['serve', '--playground'];

describe("the playground's page", function () {
  const web = useWeb(this);
  const { role, click, sees, look } = web;

  it('runs a question on the chosen demo, keeps it over a reload, and stops a run', async () => {
    const reads = (path, answer) => [call('read_file', { path }), answer];
    const server = await startServer(
      {
        decide: [
          plan(
            { id: 'cart', intent: 'Find the bugs of the cart' },
            { id: 'money', intent: 'Check the rounding' },
          ),
          { stall: true },
        ],
        agents: { cart: reads('src/cart.js', 'One bug.'), money: reads('src/money.js', 'None.') },
        synthesize: ['There is **one bug**, in src/cart.js:12.'],
      },
      { args },
    );
    await web.page.goto(`${server.url}/playground`);
    await web.page.getByRole('radio', { name: /shop-cart/ }).check();
    await sees('10 sessions and 30 messages in 10 minutes');
    await look('playground-welcome');
    await web.page.getByRole('button', { name: /Find the bugs/ }).click();
    await click('Send');
    await sees('one bug', role('region', 'Reply'));
    assert.ok(server.model.requests.flatMap(({ results }) => results).every(({ ok }) => ok));
    await web.page.reload();
    await sees('one bug', role('region', 'Reply'));
    await look('playground-run');

    await web.send('And now?');
    await sees('Planning…');
    await click('Stop');
    await role('button', 'Send').waitFor();
    assert.equal(await role('button', 'Try again').count(), 0);
    await click('New session');
    await role('group', 'Pick a project').waitFor();
  });

  it('says which limit was met, and keeps the message', async () => {
    const server = await startServer({}, { args });
    await web.page.goto(`${server.url}/playground`);
    await web.page.getByRole('radio', { name: /notes-api/, checked: true }).waitFor();
    await web.send('x'.repeat(501));
    await sees('at most 500 characters');
    await sees('501 / 500');
    for (let count = 0; count < 10; count++) await server.as()('playground_create_session', {});
    await web.send('hello');
    await sees('allows 10 sessions from one address');
    assert.equal(await role('textbox', 'Message').inputValue(), 'hello');
    await look('playground-limit');
  });
});
