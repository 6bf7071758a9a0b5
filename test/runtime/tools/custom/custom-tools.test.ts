import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { answer, isRunning, needSandbox, withBundle } from '../../../support/bundles.ts';
import { call } from '../../../support/model-server.ts';
import { builtRoot, closeAll, plan, startRuntime } from '../../../support/runtime.ts';
import { put, read, scratch, until } from '../../../support/scratch.ts';

const SECRET = 's3cr3t/"välue" 42';
const python = (body) => ({
  'tools/t.py': `from plnt import tool, ToolContext\nimport os, sys, time\n${body}`,
});
const typescript = (body) => ({
  'tools/t.ts': `import { tool } from 'plnt'; import { z } from 'zod';\nimport fs from 'node:fs';\n${body}`,
});

/** Installs a bundle with these tools, and has it make the calls one by one. */
async function prepare(files, calls, { tools = [], more = '', ...options } = {}) {
  const names = [...new Set([...tools, ...calls.map(([name]) => name)])];
  const script = { agents: { helper: [...calls.map(([name, args]) => call(name, args)), 'Done.'] } };
  const runtime = await startRuntime(script, options);
  await runtime.call('set_secret', { name: 'TOKEN', value: SECRET });
  await runtime.call('set_secret', { name: 'OTHER', value: 'not-declared-value' });
  const fields = await withBundle(runtime, { runtime: `tools = ${JSON.stringify(names)}`, more, files });
  return { runtime, fields };
}

async function use(files, calls, { session = {}, ...options } = {}) {
  const { runtime, fields } = await prepare(files, calls, options);
  const run = await runtime.ask('go', { ...fields, ...session });
  const results = run.of('tool_result');
  return { runtime, run, results, outputs: results.map(({ output }) => output) };
}

const LANGUAGES = {
  Python: python(`
count = 0
@tool
def bump():
    global count
    count += 1
    print("noise", end="")
    os.system("echo more noise")
    return count
@tool
def boom():
    print("last words")
    raise ValueError("it broke")
@tool(timeout=0.2)
def hang(): time.sleep(600)
@tool
def wait(ctx):
    (ctx.data_dir / "waiting").touch()
    time.sleep(600)
@tool
def die(): os._exit(3)
@tool
def write(path: str, ctx): (ctx.workdir / path).write_text("new\\n")
@tool
def peek(path: str): return open(path).read()
@tool
def secret(name: str, ctx): return ctx.secret(name)
@tool
def blurt(ctx):
    print("printed", ctx.secret("TOKEN"))
    (ctx.workdir / "leak.txt").write_text(ctx.secret("TOKEN"))
    raise RuntimeError(ctx.secret("TOKEN"))
@tool
def environment(): return dict(os.environ)
@tool
def about(ctx: ToolContext):
    (ctx.data_dir / "kept").write_text("yes")
    return [ctx.tenant_id, ctx.session_id, ctx.bundle, ctx.config]
`),
  TypeScript: typescript(`
import { execSync } from 'node:child_process';
let count: number = 0;
export const bump = tool({ run() { process.stdout.write('noise'); execSync('echo more', { stdio: 'inherit' }); return ++count; } });
export const boom = tool({ run() { console.log('last words');
  throw new Error('it broke'); } });
export const hang = tool({ timeout: 0.2, run() { for (;;); } });
export const wait = tool({ run(_, ctx) { fs.writeFileSync(ctx.data_dir + '/waiting', ''); for (;;); } });
export const die = tool({ run: () => process.exit(3) });
const input = z.object({ path: z.string() });
export const write = tool({ input, run: ({ path }, ctx) => fs.writeFileSync(ctx.workdir + '/' + path, 'new\\n') });
export const peek = tool({ input, run: ({ path }) => fs.readFileSync(path, 'utf8') });
export const secret = tool({ input: { name: z.string() }, run: ({ name }, ctx) => ctx.secret(name) });
export const blurt = tool({ run(_, ctx) {
  console.log('printed', ctx.secret('TOKEN'));
  fs.writeFileSync(ctx.workdir + '/leak.txt', ctx.secret('TOKEN'));
  throw new Error(ctx.secret('TOKEN'));
} });
export const environment = tool({ run: () => process.env });
export const about = tool({ run(_, ctx) {
  fs.writeFileSync(ctx.data_dir + '/kept', 'yes');
  return [ctx.tenant_id, ctx.session_id, ctx.bundle, ctx.config];
} });
`),
};

describe("a bundle's own tools", () => {
  needSandbox();
  afterEach(closeAll);

  for (const [language, files] of Object.entries(LANGUAGES)) {
    describe(`in ${language}`, () => {
      it('stay warm through prints and exceptions, and start afresh after a hang or a crash', async () => {
        const names = ['bump', 'boom', 'bump', 'hang', 'bump', 'die', 'write', 'bump'];
        const { outputs, results } = await use(
          files,
          names.map((name, step) => [name, name === 'write' ? { path: `${step}` } : {}]),
        );
        assert.deepEqual(
          results.map(({ ok }) => ok),
          [true, false, true, false, true, false, true, true],
        );
        assert.deepEqual([outputs[0], outputs[2], outputs[4], outputs[7]], ['1', '2', '1', '1']);
        assert.match(
          outputs[1],
          /^tools\/t\.(py:15|ts:8): \w*Error: it broke\nIt printed:\n(.*\n)*last words$/,
        );
        assert.match(outputs[3], /no result in 0.2 s/);
        assert.match(outputs[5], /exit code 3/);
      });

      it("change the copy under the agent's name, and not the user's folder", async () => {
        const { runtime, run, outputs } = await use(files, [
          ['write', { path: 'a.txt' }],
          ['write', { path: 7 }],
        ]);
        const { files: changes } = await runtime.call('changes', { session_id: run.session_id });
        assert.deepEqual(
          changes.map(({ path, agents }) => [path, agents]),
          [['a.txt', ['helper']]],
        );
        assert.equal(read(runtime.folder, 'a.txt'), 'one\n');
        assert.match(outputs[1], /^Bad arguments: path: .*string/);
      });

      it("take Unicode's line separators as text", async () => {
        const { outputs } = await use(files, [['secret', { name: 'a\u2028b\u2029c' }]]);
        assert.match(outputs[0], /a(\u2028|\\u2028)b.*c is not in secrets\.required/s);
      });

      it('stay in read-only mode, and cannot change the copy', async () => {
        const calls = [
          ['peek', { path: 'a.txt' }],
          ['write', { path: 'a.txt' }],
        ];
        const { runtime, run, outputs } = await use(files, calls, { env: { PLNT_READ_ONLY: '1' } });
        assert.equal(outputs[0], '"one\\n"');
        assert.match(outputs[1], /read-only file system|not permitted/i);
        assert.deepEqual((await runtime.call('changes', { session_id: run.session_id })).files, []);
      });

      it('work in a session with no workspace, with their context and data folder', async () => {
        const config = { 'config_schema.json': '{"properties": {"n": {"default": 2}}}' };
        const { runtime, run, outputs } = await use({ ...files, ...config }, [['about']], {
          session: { workspace: undefined },
        });
        assert.deepEqual(JSON.parse(outputs[0]), ['local', run.session_id, 'helper', { n: 2 }]);
        assert.equal(read(runtime.home, 'tenants/local/data/helper/kept'), 'yes');
      });

      it("cannot read an undeclared secret, another bundle's data or the user's ignored files", async () => {
        const home = scratch();
        const folder = scratch({ '.env': 'not-declared-value' });
        const paths = [
          `${home}/tenants/local/data/other/private`,
          `${home}/tenants/local/secrets.json`,
          `${folder}/.env`,
        ];
        const calls = [
          ['secret', { name: 'OTHER' }],
          ...paths.map((path) => ['peek', { path }]),
          ['environment'],
        ];
        const { runtime, fields } = await prepare(files, calls, { home, folder });
        put(home, { 'tenants/local/data/other/private': 'not-declared-value' });
        const results = (await runtime.ask('go', fields)).of('tool_result');
        const outputs = results.map(({ output }) => output);
        assert.ok(paths.every((file) => fs.readFileSync(file, 'utf8').includes('not-declared-value')));
        assert.deepEqual(
          results.map(({ ok }) => ok),
          [false, false, false, false, true],
        );
        assert.match(outputs[0], language === 'Python' ? /KeyError/ : /OTHER is not in secrets.required/);
        for (const hidden of ['not-declared-value', runtime.env.ANTHROPIC_API_KEY])
          assert.ok(!outputs.join().includes(hidden));
      });

      it('get a declared secret, which reaches no event, log or prompt', async () => {
        const calls = [['secret', { name: 'TOKEN' }], ['blurt'], ['read_file', { path: 'leak.txt' }]];
        const { runtime, run, outputs } = await use(files, calls, {
          more: '[secrets]\nrequired = ["TOKEN"]',
        });
        assert.equal(outputs[0], '"[secret TOKEN]"');
        assert.match(outputs[1], /Error: \[secret TOKEN\]\nIt printed:\nprinted \[secret TOKEN\]/);
        assert.match(outputs[2], /\[secret TOKEN\]/);
        const audit = read(runtime.home, 'tenants/local/audit.jsonl');
        assert.doesNotMatch(
          JSON.stringify([run.events, runtime.model.requests.map(({ body }) => body), audit]),
          /s3cr3t/,
        );
      });

      it('end when the run is stopped, and leave nothing behind', async () => {
        const { runtime, fields } = await prepare(files, [['wait']]);
        const run = await runtime.send('go', fields);
        await until(() => fs.existsSync(path.join(runtime.home, 'tenants/local/data/helper/waiting')));
        const host = path.join(await builtRoot(), 'dist', 'tool-host');
        assert.ok(isRunning(host));
        await runtime.call('kill', { session_id: run.session_id });
        assert.equal((await run.done).turn.outcome, 'killed');
        await until(() => !isRunning(host));
        assert.deepEqual(fs.readdirSync(path.join(runtime.home, 'tenants/local/tools')), []);
      });
    });
  }

  it("take their parameters from Python's hints, and get values of those types", async () => {
    const source = `from __future__ import annotations
import dataclasses, enum, typing
from pathlib import Path
from typing import Annotated, Dict, List, Literal, Optional, TypedDict
from plnt import tool
from .helper import GREETING
if typing.TYPE_CHECKING:
    from plnt import ToolContext

class Size(enum.Enum):
    BIG = "big"

class Row(TypedDict, total=False):
    n: int

@dataclasses.dataclass
class Point:
    x: float
    y: float = 0

@tool(name="do-it")
async def f(mode: Literal["a", "b"], tags: List[str], at: Point, size: Size, ctx: ToolContext, row: Row = None,
            scores: Optional[Dict[str, int]] = None, file: Optional[Path] = None, n: Annotated[int, "How many"] = 3):
    """Does it,
    twice.

    Not this."""
    return [GREETING, mode, tags, at.x, size.name, scores, file.name, n]
`;
    const args = {
      mode: 'a',
      tags: '["t"]',
      at: { x: 1.5 },
      size: 'big',
      scores: { k: 1 },
      file: 'd/f',
      n: null,
    };
    const calls = [args, { ...args, mode: 'c' }, { ...args, scores: { k: true } }, { extra: 1 }].map((a) => [
      'do-it',
      a,
    ]);
    const { runtime, outputs } = await use(
      { 'tools/json.py': source, 'tools/helper.py': 'GREETING = "hé"' },
      calls,
    );
    const [{ description, input_schema }] = runtime.model.requests[0].body.tools;
    const optional = (schema) => ({ anyOf: [schema, { type: 'null' }] });
    assert.equal(description, 'Does it, twice.');
    assert.deepEqual(input_schema, {
      type: 'object',
      required: ['mode', 'tags', 'at', 'size'],
      properties: {
        mode: { type: 'string', enum: ['a', 'b'] },
        tags: { type: 'array', items: { type: 'string' } },
        at: {
          type: 'object',
          properties: { x: { type: 'number' }, y: { type: 'number', default: 0 } },
          required: ['x'],
        },
        size: { type: 'string', enum: ['big'] },
        row: { type: 'object', properties: { n: { type: 'integer' } }, required: [] },
        scores: optional({ type: 'object', additionalProperties: { type: 'integer' } }),
        file: optional({ type: 'string' }),
        n: { type: 'integer', description: 'How many', default: 3 },
      },
    });
    assert.deepEqual(JSON.parse(outputs[0]), ['hé', 'a', ['t'], 1.5, 'BIG', { k: 1 }, 'f', 3]);
    assert.match(outputs[1], /mode: must be one of \["a", "b"\]/);
    assert.match(outputs[2], /scores\.k: expected integer/);
    assert.match(outputs[3], /mode: required.*extra: not known/);
  });

  it('may be in both languages, and import helpers as TypeScript lets them', async () => {
    const files = {
      ...python('@tool\ndef py(): return 1'),
      'tools/plain.js': `\ufeffimport { tool, z } from "plnt";\r\nimport { Kind } from './lib/kinds.js';\r\nimport two from './lib/two';
        import data from './data.json';\nawait null;\nexport default tool({ input: z.object({ n: z.number().optional() }), run: () => [Kind.B, two, data] });`,
      'tools/lib/kinds.ts': 'export enum Kind { A, B }',
      'tools/lib/two.ts': "import { type ToolContext } from 'plnt';\nexport default 2 as number;",
      'tools/data.json': '[3]',
    };
    files['tools/plain.js'] += '// plain';
    assert.deepEqual((await use(files, [['py'], ['plain', { n: null }]])).outputs, ['1', '[1,2,[3]]']);
  });

  it('cannot pass a secret to another agent through a file, in this run or the next', async () => {
    const runtime = await startRuntime({
      decide: [plan({ id: 'a', bundle: 'helper' }, { id: 'b', depends_on: ['a'] })],
      agents: {
        a: [call('save'), 'Saved.'],
        b: [call('read_file', { path: 'kept.txt' }), 'Read.'],
        coder: [call('read_file', { path: 'kept.txt' }), 'Read.'],
      },
      synthesize: ['Done.'],
    });
    await runtime.call('set_secret', { name: 'TOKEN', value: SECRET });
    const files = python('@tool\ndef save(ctx): (ctx.workdir / "kept.txt").write_text(ctx.secret("TOKEN"))');
    await withBundle(runtime, {
      runtime: 'tools = ["save"]',
      more: '[secrets]\nrequired = ["TOKEN"]',
      files,
    });
    const run = await runtime.ask('go');
    assert.match(run.of('tool_result', 'b')[0].output, /\[secret TOKEN\]/);
    const next = await runtime.ask('/coder read it', { session_id: run.session_id });
    assert.match(next.of('tool_result')[0].output, /\[secret TOKEN\]/);
    assert.doesNotMatch(JSON.stringify([run.events, next.events, runtime.model.requests]), /s3cr3t/);
  });

  it('reach the network', async () => {
    const files = typescript(
      'export const get = tool({ input: { url: z.string() }, run: async ({ url }) => (await fetch(url)).status });',
    );
    const args = {};
    const { runtime, fields } = await prepare(files, [['get', args]]);
    args.url = runtime.env.ANTHROPIC_BASE_URL;
    assert.equal((await runtime.ask('go', fields)).of('tool_result')[0].output, '401');
  });

  it('need no copy when nothing in the bundle is about the workspace', async () => {
    const options = { files: { 'big.txt': 'x'.repeat(200_000) }, env: { PLNT_WORKSPACE_MAX_MB: '0.1' } };
    assert.deepEqual((await use(python('@tool\ndef one(): return 1'), [['one']], options)).outputs, ['1']);
    const { results } = await use(python('@tool\ndef one(ctx): return ctx.workdir'), [['one']], options);
    assert.match(results[0].output, /PLNT_WORKSPACE_MAX_MB/);
  });

  it('run on the Python that PLNT_PYTHON names, with its packages', async () => {
    const venv = path.join(scratch(), 'venv');
    execFileSync('python3', ['-m', 'venv', '--without-pip', venv]);
    const [version] = fs.readdirSync(path.join(venv, 'lib'));
    fs.writeFileSync(path.join(venv, 'lib', version, 'site-packages', 'only_here.py'), 'VALUE = 5');
    const files = python('import only_here\n@tool\ndef five(): return only_here.VALUE');
    assert.deepEqual((await use(files, [['five']], { env: { PLNT_PYTHON: `${venv}/bin/python` } })).outputs, [
      '5',
    ]);
  });

  const broken = {
    'bad Python': [python('def one(:\n'), /tools\/t\.py:3: SyntaxError/],
    'a missing Python package': [python('import nowhere # one'), /tools\/t\.py:3: ModuleNotFoundError/],
    'a hint that JSON cannot give': [
      python('@tool\ndef one(x: bytes): pass'),
      /tools\/t\.py:3: a parameter of one/,
    ],
    'a function that is not marked': [
      python('def one(): pass'),
      /skill\.toml:7: runtime\.tools: there is no tool "one"/,
    ],
    'bad TypeScript': [typescript('export const one = tool({;'), /tools\/t\.ts:3: SyntaxError/],
    'a missing npm package': [
      typescript("import 'nowhere'; // one"),
      /tools\/t\.ts: .*Cannot find package 'nowhere'/,
    ],
  };
  for (const [name, [files, message]] of Object.entries(broken)) {
    it(`fail their agent on ${name}, naming the place, while the others go on`, async () => {
      const runtime = await startRuntime({
        decide: [plan({ id: 'a', bundle: 'helper' }, { id: 'b', bundle: 'coder' })],
        agents: { b: ['Fine.'] },
        synthesize: () => 'Fine.',
      });
      await withBundle(runtime, { runtime: 'tools = ["one"]', files });
      const { turn } = await runtime.ask('go');
      assert.deepEqual(
        turn.agents.map(({ status }) => status),
        ['failed', 'done'],
      );
      assert.match(turn.agents[0].error, message);
    });
  }

  it('make only their own bundle unavailable without Python, and it says why', async () => {
    const { runtime, run } = await use(LANGUAGES.Python, [['bump']], { env: { PATH: scratch() } });
    assert.match(run.turn.error, /helper needs Python for its tools, but there is no Python on PATH/);
    const { installs } = await runtime.call('agents_overview', {});
    assert.deepEqual(
      installs.filter(({ unavailable }) => unavailable).map(({ name }) => name),
      ['helper'],
    );
  });

  it('start only with approval where no sandbox works', async function () {
    if (process.platform === 'darwin') return this.skip();
    const env = { PATH: scratch() };
    const unattended = await use(LANGUAGES.TypeScript, [['about']], { env });
    assert.match(unattended.run.turn.error, /no working sandbox/);
    const { runtime, fields } = await prepare(LANGUAGES.TypeScript, [['about']], {
      env,
      service: { canAsk: true },
    });
    const run = await runtime.send('go', fields);
    assert.equal((await answer(runtime, run, 0, 'allow')).reason, 'unsandboxed_tools');
    assert.match((await run.done).of('tool_result').at(-1).output, /^\["local"/);
  });
});
