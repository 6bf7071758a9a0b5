import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { readBundle, renderPrompt } from '../../../src/runtime/bundles/bundle.ts';
import { readCatalog } from '../../../src/runtime/bundles/catalog.ts';
import { openInstalls } from '../../../src/runtime/bundles/installs.ts';
import { checkSchemas } from '../../../src/runtime/bundles/schemas.ts';
import { keepShipped } from '../../../src/runtime/bundles/shipped.ts';
import { explain } from '../../../src/runtime/protocol/errors.ts';
import { bundleFiles, bundleFolder, under } from '../../support/bundles.ts';
import { closeAll, startRuntime } from '../../support/runtime.ts';
import { put, scratch } from '../../support/scratch.ts';

const schema = (properties) => JSON.stringify({ type: 'object', properties, additionalProperties: false });
const configurable = (extra = {}, defaultTone = 'dry') => ({
  ...extra,
  files: {
    'prompt.md': 'Tone {{config.tone}}, limits {{ config.limits }}.',
    'config_schema.json': schema({
      tone: { type: 'string', default: defaultTone },
      limits: { type: 'array', default: [1] },
    }),
  },
});

describe('loading a bundle', () => {
  const broken = {
    'broken TOML': [{ more: 'oops =' }, /skill\.toml:9: /],
    'a no-break space': [{ runtime: 'max_steps =\u00a03' }, /skill\.toml:7: .*no-break space/],
    'a bad slug': [{ name: '../Up' }, /skill\.toml:2: meta\.name: /],
    'a bad version': [{ version: 'v1' }, /:3: meta\.version: use dotted integers/],
    'a misspelt key': [
      { runtime: 'max_step = 3' },
      /:7: runtime: .*max_step.* takes model_hint, tools, require_tool, max_steps/,
    ],
    'a text in place of a list': [
      { runtime: 'tools = "search"' },
      /:7: runtime\.tools: .*like: tools = \["read_file"\]/,
    ],
    'a misspelt table': [{ more: '[secret]\nrequired = []' }, /:9: .*"secret".*Its tables are \[meta\]/],
    'no description': [
      { files: { 'skill.toml': '# Mine\n[meta]\nname = "a"\nversion = "1"' } },
      /:2: meta\.description: it is missing/,
    ],
    'an unknown tool': [{ runtime: 'tools = ["fly"]' }, /:7: runtime\.tools: there is no tool "fly"/],
    'a required tool that it lacks': [
      { runtime: 'require_tool = "search"' },
      /runtime\.require_tool: "search"/,
    ],
    'an empty prompt': [{ files: { 'prompt.md': '\n' } }, /prompt\.md: it is empty/],
    'a placeholder that the schema lacks': [
      { files: { 'examples.md': '\n{{config.x}}' } },
      /examples\.md:2: \{\{config\.x\}\}/,
    ],
    'a schema that is not JSON': [{ files: { 'config_schema.json': '{' } }, /config_schema\.json:1: /],
    'a schema without end': [
      { files: { 'config_schema.json': '['.repeat(30_000) } },
      /json:1: it is nested too deeply/,
    ],
    'a schema that is no schema': [
      { files: { 'config_schema.json': '{\n"properties": {\n"a": {"type": "thing"}}}' } },
      /config_schema\.json:3: properties\.a\.type: must be one of/,
    ],
    'a bad response schema': [
      { more: '[response_schema]\ntype = 3' },
      /skill\.toml:10: response_schema: type: /,
    ],
    'a schema file outside it': [
      { more: '[install]\nconfig_schema = "../s.json"' },
      /s\.json: there is no such file/,
    ],
  };
  for (const [name, [options, message]] of Object.entries(broken)) {
    it(`fails on ${name}, naming the place and the fix`, async () => {
      const load = async () => checkSchemas(readBundle(bundleFolder(options)));
      const error = await load().then(assert.fail, (error) => error);
      assert.match(explain(error), message);
      assert.ok(error.hint);
    });
  }

  it('fills in defaults, ignores the tables of other runtimes and appends the examples', () => {
    const more = '[requires]\nx = 1\n[output]\n[graph]\n[triggers]\ncron = "*"';
    const { manifest, prompt } = readBundle(bundleFolder({ more, files: { 'examples.md': 'Like so.' } }));
    assert.deepEqual(
      [manifest.runtime.max_steps, manifest.budget],
      [40, { tokens: 300_000, wall_seconds: 900 }],
    );
    assert.equal(prompt, 'You help.\n\nLike so.');
  });

  it('reads files with a BOM, CRLF and names in capitals as it reads clean ones', () => {
    const clean = bundleFiles(configurable());
    clean['prompt.md'] += '\nSecond line.\n';
    const saved = Object.entries(clean).map(([name, text]) => [
      name.toUpperCase(),
      `\ufeff${text.replaceAll('\n', '\r\n')}`,
    ]);
    const essence = (files) => {
      const { manifest, prompt, configSchema } = readCatalog([scratch(files)]).bundles[0];
      return { manifest, prompt, configSchema };
    };
    assert.deepEqual(essence(Object.fromEntries(saved)), essence(clean));
  });

  it('puts strings in as they are and other values as JSON, without reading them for placeholders', () => {
    const bundle = readBundle(bundleFolder(configurable()));
    assert.equal(
      renderPrompt(bundle, { tone: '$& {{config.limits}}', limits: ['a'] }),
      'Tone $& {{config.limits}}, limits ["a"].',
    );
  });

  it('lets no broken bundle hide the others, and the first of a name win', () => {
    const first = scratch({
      ...under('a', bundleFiles({ name: 'Bad' })),
      ...under('b', bundleFiles({ version: '2' })),
      'notes.txt': '',
    });
    const { bundles, errors } = readCatalog([
      path.join(first, 'missing'),
      first,
      bundleFolder({ version: '3' }),
    ]);
    assert.deepEqual(
      bundles.map(({ manifest }) => manifest.meta.version),
      ['2'],
    );
    assert.deepEqual(
      errors.map((error) => path.basename(error.path)),
      ['missing', 'a'],
    );
  });
});

describe('installs', () => {
  const open = (root = scratch()) => ({ root, ...openInstalls(root, (work) => work()) });
  const bundle = (options?) => readBundle(bundleFolder(options));

  it('stay frozen when the source changes, and refuse to run when altered', async () => {
    const { root, install, get, list } = open();
    const source = bundleFolder();
    await install(readBundle(source));
    await install(bundle({ name: 'other' }));
    put(source, { 'prompt.md': 'Changed.' });
    assert.equal(get('helper').bundle.prompt, 'You help.');
    put(root, { 'helper@1.0.0/prompt.md': 'Tampered.' });
    assert.throws(() => get('helper'), /altered after it was installed/);
    assert.deepEqual([list().installs.length, list().errors.length], [1, 1]);
  });

  it('run the highest version, by number', async () => {
    const { install, get } = open();
    for (const version of ['1.9', '1.10', '1.2.5']) await install(bundle({ version }));
    assert.equal(get('helper').bundle.manifest.meta.version, '1.10');
    assert.equal(get('helper@1.9').bundle.manifest.meta.version, '1.9');
    assert.throws(() => get('helper@../..'), { code: 'not_found' });
  });

  it('validate config, name the bad field and keep what they had', async () => {
    const { install, get } = open();
    await install(bundle(configurable()), { config: { tone: 'warm' } });
    await assert.rejects(install(bundle(configurable()), { config: { limits: 3 } }), /limits: must be array/);
    await assert.rejects(install(bundle(configurable()), { config: { colour: 'red' } }), /colour: not known/);
    assert.deepEqual(get('helper').config, { tone: 'warm', limits: [1] });
  });

  it('carry over every setting that the new schema takes, however it says so, and no other', async () => {
    const properties = { tone: { type: 'string' } };
    const schemas = [
      [{ allOf: [{ properties }], unevaluatedProperties: false }, { tone: 'warm' }],
      [
        { $ref: '#/$defs/all', $defs: { all: { properties, additionalProperties: false } } },
        { tone: 'warm' },
      ],
      [{ additionalProperties: true }, { tone: 'warm', limits: [5] }],
      [undefined, {}],
    ];
    for (const [next, kept] of schemas) {
      const { install, get } = open();
      await install(bundle(configurable()), { config: { tone: 'warm', limits: [5] } });
      await install(bundle({ version: '2', files: next && { 'config_schema.json': JSON.stringify(next) } }));
      assert.deepEqual(get('helper').config, kept);
    }
  });

  it("follow a shipped bundle to a new version with the user's config, and never displace the user's own", async () => {
    const installs = open();
    const { install, get } = installs;
    await keepShipped(installs, [bundle(configurable()).dir]);
    await install(get('helper').bundle, { config: { limits: [5] } });
    await install(bundle({ name: 'mine' }));
    await keepShipped(installs, [
      bundle(configurable({ version: '1.1.0' }, 'brisk')).dir,
      bundle({ name: 'mine', version: '9' }).dir,
    ]);
    assert.deepEqual(
      [get('helper').bundle.manifest.meta.version, get('helper').config],
      ['1.1.0', { tone: 'brisk', limits: [5] }],
    );
    assert.equal(get('mine').bundle.manifest.meta.version, '1.0.0');
  });
});

describe('the shipped bundles', () => {
  afterEach(closeAll);

  it('are all installed for the local user, with their settings and required tools', async () => {
    const runtime = await startRuntime({});
    const { installs, errors } = await runtime.call('list_installs', {});
    assert.deepEqual(errors, []);
    const requiredBy = (name) =>
      readBundle(path.join(runtime.home, 'tenants/local/bundles', `${name}@1.0.0`)).manifest.runtime
        .require_tool;
    assert.deepEqual(
      Object.fromEntries(
        installs.map(({ name, config }) => [name, [requiredBy(name), ...Object.keys(config)]]),
      ),
      {
        'changelog-writer': [undefined, 'style', 'since'],
        'code-reviewer': ['read_file', 'focus', 'max_findings', 'language_hint'],
        coder: [undefined, 'test_command'],
        'repo-explainer': ['list_files', 'audience', 'max_words'],
        'test-writer': ['read_file', 'framework', 'test_dir'],
      },
    );
  });

  it('cannot be replaced by a folder of the same name in the project', async () => {
    const runtime = await startRuntime(
      {},
      { files: under('coder', bundleFiles({ name: 'coder', version: '9' })) },
    );
    assert.ok(fs.existsSync(path.join(runtime.folder, 'coder', 'skill.toml')));
    assert.equal((await runtime.call('prepare_bundle', { bundle: 'coder' })).version, '1.0.0');
  });

  it("keep the coder's prompt and tools under 5.7 kB", async () => {
    const { ask, model } = await startRuntime({ agents: { coder: ['Done.'] } });
    await ask('go', { bundle: 'coder' });
    const { system, tools } = model.requests[0].body;
    assert.ok(Buffer.byteLength(JSON.stringify([system, tools])) <= 5700);
  });
});
