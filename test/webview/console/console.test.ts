import assert from 'node:assert/strict';
import path from 'node:path';
import { loadSqlite } from '../../../src/runtime/store/sqlite.ts';
import { put, read, scratch, until } from '../../support/scratch.ts';
import { ADMIN_TOKEN, startServer } from '../../support/server.ts';
import { useWeb } from '../../support/web.ts';

describe('the console', function () {
  const web = useWeb(this);
  const { role, click, sees, look, signIn } = web;
  const fill = (label, text) => web.dialog.getByLabel(label, { exact: true }).fill(text);
  const submit = async (name) => (await click(name, web.dialog), web.dialog.waitFor({ state: 'detached' }));

  it('signs in with a key that the server knows, and out when the key is replaced', async () => {
    const server = await startServer({});
    const [acme] = [await server.tenant('acme'), await server.tenant('other')];
    await signIn(server, 'pk_wröng');
    await sees('does not know that token');
    await look('console-sign-in');

    await signIn(server, ` ${acme.key} `);
    await sees('No model was called in the last 7 days');
    await look('console-overview-empty');
    assert.equal(await role('link', 'Tenants').count(), 0);
    await web.page.goto(`${server.url}/console#/other/sessions`);
    await web.page.reload();
    await sees('There is no such page');

    await click('Sign out');
    await role('heading', 'Sign in').waitFor();
    assert.equal(await web.page.evaluate(() => JSON.stringify([localStorage, sessionStorage])), '[{},{}]');
    await signIn(server, acme.key);
    await role('heading', 'Overview').waitFor();
    const { api_key } = await acme.admin('replace_key', {});
    await web.page.goto(`${server.url}/console#/acme/agents`);
    await sees('Your token no longer works');

    await web.page.getByLabel('Stay signed in').check();
    await web.page.getByLabel('Admin token or tenant key').fill(api_key);
    await web.page.keyboard.press('Enter');
    await role('heading', 'Agents').waitFor();
    for (const page of [web.page, await web.page.context().newPage()]) {
      await page.goto(`${server.url}/console`);
      await role('heading', 'Overview', page).waitFor();
    }
  });

  it('needs no sign-in under plnt dev, and offers its working folder', async () => {
    const server = await startServer({}, { args: ['dev'], serverEnv: {} });
    await web.page.goto(server.url);
    await click('Start a session');
    assert.equal(await web.page.getByLabel('Workspace').inputValue(), server.folder);
    assert.deepEqual(
      [await role('link', 'Tenants').count(), await role('button', 'Sign out').count()],
      [0, 0],
    );
  });

  it('lets the admin make, edit and delete tenants, and shows a key once', async () => {
    const server = await startServer({});
    await signIn(server, ADMIN_TOKEN);
    await sees('No tenants yet');
    await click('New tenant');
    await fill('Id', 'acme');
    await fill('Name', '<b>Acme</b>');
    await fill('Folders', 'nowhere');
    await click('Create');
    await sees('nowhere is not a folder');
    await look('console-new-tenant');
    await fill('Folders', `${server.folder}\r\n\n`);
    await click('Create');
    const issued = () => web.dialog.getByText(/^pk_acme_/).textContent();
    const first = await issued();
    await look('console-key');
    await submit('Done');
    assert.deepEqual((await server.as(first, 'acme')('get_tenant', {})).workspace_roots, [server.folder]);

    await server.tenant('globex', { roots: [] });
    await role('link', '<b>Acme</b>').waitFor();
    await click('Edit acme');
    await fill('Name', 'Acme Inc.');
    await submit('Save');
    await role('link', 'Acme Inc.').waitFor();
    await look('console-tenants');
    await click('Replace the key of acme');
    await click('Replace key');
    assert.notEqual(await issued(), first);
    await submit('Done');
    await assert.rejects(server.as(first)('whoami', {}), { code: 'unauthorized' });

    await role('combobox', 'Tenant').selectOption('globex');
    await sees('globex · 1 agent');
    await role('link', 'Tenants').click();
    await click('Delete globex');
    await fill('Type globex to confirm', 'acme');
    await click('Delete tenant');
    await sees('That is not "globex"');
    await fill('Type globex to confirm', 'globex');
    await submit('Delete tenant');
    const { tenants } = await server.as(ADMIN_TOKEN)('list_tenants', {});
    assert.deepEqual(
      tenants.map(({ id }) => id),
      ['acme'],
    );
  });

  it("shows the admin which tenant's record is broken, beside the others", async () => {
    const server = await startServer({});
    for (const id of ['acme', 'globex']) await server.tenant(id, { installs: [] });
    put(server.home, { 'tenants/acme/tenant.json': '{' });
    await signIn(server, ADMIN_TOKEN);
    await sees('acme is out of use.');
    await sees('tenant.json: it is not valid JSON.');
    await look('console-broken-tenant');
    await role('link', 'Sessions').click();
    await sees('No sessions yet');
  });

  it('charts tokens, cost and runs by agent and model, and calls an unknown cost unknown', async () => {
    const server = await startServer({});
    const acme = await server.tenant('acme');
    const db = loadSqlite(import.meta.url)(path.join(server.home, 'tenants/acme/data.db'));
    const book = (days, run, bundle, model, tokens, cost) =>
      db
        .prepare("INSERT INTO usage VALUES (?, 's', ?, ?, ?, ?, ?, ?, ?)")
        .run(
          Date.now() / 1000 - days * 86_400,
          run,
          bundle,
          model,
          tokens * 900,
          tokens * 100,
          tokens * 450,
          cost,
        );
    for (const [days, runs] of [3, 1, 4, 2, 5].entries()) {
      for (let run = 0; run < runs; run++) {
        book(days, `${days}/${run}`, 'parent', 'small', 10, 0.01);
        book(days, `${days}/${run}`, run % 2 ? 'code-reviewer' : 'coder', 'large', 90, 0.29);
      }
    }
    book(20, 'old', 'role:reader', 'local', 500, null);
    db.close();
    const totals = () => web.page.locator('.totals .amount').allTextContents();
    const firstRow = (name) =>
      role('table', `${name} over time`).getByRole('row').nth(1).getByRole('cell').allTextContents();

    await signIn(server, acme.key);
    await role('heading', 'Tokens').waitFor();
    assert.deepEqual(await totals(), ['15', '1.50M', '$4.50', '30']);
    assert.deepEqual(
      [await firstRow('Tokens'), await firstRow('Runs')],
      [['270.0k', '180.0k', '50.0k'], ['5']],
    );
    await look('console-overview');

    await click('30 days');
    await sees('at least $4.50');
    await click('By model');
    await role('table', 'Cost over time').getByRole('columnheader', { name: 'local' }).waitFor();
    assert.deepEqual(await totals(), ['16', '2.00M', 'Unknown', '31']);
    assert.deepEqual(await firstRow('Cost'), ['$0.00', 'unknown', '$0.00']);
    await role('region', 'Cost').locator('.bar:has(.unknown)').hover();
    await sees('local unknown', web.page.locator('.readout'));
    await look('console-overview-unknown');
  });

  it('installs, configures, turns off and removes agents, and the audit log tells of it', async () => {
    const shelf = scratch({
      'pager/skill.toml':
        '[meta]\nname = "pager"\nversion = "1.0"\ndescription = "Pages whoever is on call."\n[secrets]\nrequired = ["PAGER_KEY"]\n',
      'pager/prompt.md': 'Page {{config.team}}.',
      'pager/config_schema.json':
        '{"type": "object", "properties": {"team": {"type": "string"}}, "required": ["team"]}',
    });
    const server = await startServer({}, { env: { PLNT_BUNDLE_PATH: shelf } });
    const acme = await server.tenant('acme');
    const installs = async () =>
      Object.fromEntries((await acme.call('list_installs', {})).installs.map((one) => [one.name, one]));
    await signIn(server, acme.key, 'Agents');
    await click('Install', role('article', 'code-reviewer'));
    await click('Settings of code-reviewer');
    await web.dialog.getByRole('combobox').selectOption({ label: 'security' });
    await look('console-agent-settings');
    await submit('Save');
    await click('Install', role('article', 'pager'));
    await web.dialog.getByRole('textbox').fill('ops');
    await submit('Install');
    await sees('It needs PAGER_KEY');
    await role('checkbox', 'Enabled', role('article', 'coder')).click();
    await role('article', 'coder').getByText('off', { exact: true }).waitFor();
    await look('console-agents');
    const { coder, pager, 'code-reviewer': reviewer } = await installs();
    assert.deepEqual(
      [coder.enabled, pager.config, reviewer.given_config],
      [false, { team: 'ops' }, { focus: 'security' }],
    );
    put(shelf, { 'pager/skill.toml': read(shelf, 'pager/skill.toml').replace('1.0', '1.10') });
    await web.page.reload();
    await click('Upgrade to 1.10');
    await until(async () => (await installs()).pager.version === '1.10');
    await click('Uninstall coder');
    await submit('Uninstall');
    assert.deepEqual(Object.keys(await installs()).sort(), ['code-reviewer', 'pager']);

    await role('link', 'Audit log').click();
    const entries = role('list', 'Entries').getByRole('listitem');
    assert.match(await entries.first().textContent(), /uninstall.*bundle coder/);
    await look('console-audit');
    await role('combobox', 'Action').selectOption('install');
    await until(async () => (await entries.count()) === 3);
  });

  it("keeps secrets unseen, and checks the health of the tenant's own model", async () => {
    const server = await startServer(() => 'OK', { env: { PLNT_ALLOW_PRIVATE_ADDRESSES: '1' } });
    const acme = await server.tenant('acme');
    await signIn(server, acme.key, 'Settings');
    await click('Add secret');
    await fill('Name', 'DEPLOY_KEY');
    await fill('Value', 'first line\nsecond line');
    await submit('Save');
    await role('button', 'Delete DEPLOY_KEY').waitFor();
    assert.match(read(server.home, 'tenants/acme/secrets.json'), /first line\\nsecond line/);

    await click('Use your own');
    await fill('Model', 'claude-haiku-5-5');
    await fill('Address', server.model.url);
    await fill('API key', 'a-wrong-key');
    await web.dialog.getByText('More settings').click();
    await fill('Input price, $ per million', '0');
    await fill('Output price, $ per million', '2.5');
    await look('console-model');
    await submit('Save');
    await click('Check health');
    await sees('The model has a problem.');
    await look('console-settings');
    await click('Set MODEL_API_KEY');
    await fill('Value', server.model.key);
    await submit('Save');
    await click('Check health');
    await until(() => server.model.requests.length);
    await role('img', 'Passed').first().waitFor();
    assert.doesNotMatch(await web.page.content(), new RegExp(`second line|${server.model.key}`));
    assert.deepEqual(await acme.call('get_model', {}), {
      ...{ source: 'tenant', provider: 'anthropic', model: 'claude-haiku-5-5', base_url: server.model.url },
      ...{ api_key_secret: 'MODEL_API_KEY', cost_in_per_m: 0, cost_out_per_m: 2.5 },
    });

    await click('Remove');
    await submit('Remove');
    await role('button', 'Use your own').waitFor();
    await click('Delete DEPLOY_KEY');
    await submit('Delete');
    assert.deepEqual(await acme.call('list_secrets', {}), { secrets: ['MODEL_API_KEY'] });
  });
});
