import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import { bundleFolder } from '../../support/bundles.ts';
import { call } from '../../support/model-server.ts';
import { closeAll, startCli, startWorld } from '../../support/runtime.ts';
import { put, scratch } from '../../support/scratch.ts';

const CAP_MB = 300;
const HUGE = 3 * 2 ** 30;

/** A file of 3 GB that starts as text, and takes no room. */
function huge(dir, name) {
  put(dir, { [name]: 'text\n'.repeat(4000) });
  fs.truncateSync(path.join(dir, name), HUGE);
  return dir;
}

function* endless() {
  for (;;) yield 'words '.repeat(10_000);
}

/** Runs the CLI with a small heap, and holds its peak memory to the cap. */
async function capped(world, args, input?) {
  const probe = scratch({
    'peak.cjs': `process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS))`,
  });
  const env = {
    NODE_OPTIONS: `--max-old-space-size=128 --require ${JSON.stringify(path.join(probe, 'peak.cjs'))}`,
  };
  const result = await (await startCli(world, args, { env, input })).done;
  assert.ok(/peak (\d+)/.exec(result.stderr)?.[1] < CAP_MB * 1024, result.stderr.slice(-1000));
  return result;
}

describe('oversized input, under a memory cap', () => {
  afterEach(closeAll);

  const REFUSED = {
    'a message that never ends': () => [['ask', '-'], /at most 200000 characters/, Readable.from(endless())],
    'a secret that never ends': () => [
      ['secrets', 'set', 'TOKEN'],
      /65536 characters/,
      Readable.from(endless()),
    ],
    'an image': ({ folder }) => [
      ['ask', 'look', '--attach', path.join(huge(folder, 'a.png'), 'a.png')],
      /a\.png.*MB/,
    ],
    'an ignore file': ({ folder }) => (huge(folder, '.gitignore'), [['ask', 'hi'], /\.gitignore.*MB/]),
    'a bundle': () => [['install', huge(bundleFolder(), 'examples.md')], /at most .* MB/],
    'a Markdown agent': () => [['install', path.join(huge(scratch(), 'a.md'), 'a.md')], /a\.md.*(MB|KB)/],
  };
  for (const [name, make] of Object.entries(REFUSED)) {
    it(`refuses ${name}, and names the limit`, async () => {
      const world = await startWorld({});
      const [args, expected, input] = make(world);
      const { code, stderr } = await capped(world, args, input);
      assert.match(stderr, expected);
      assert.deepEqual([code, world.model.requests.length], [1, 0]);
    });
  }

  for (const name of ['AGENTS.md', '.mcp.json', '.plnt/bundles/a/skill.toml', '.claude/skills/a/SKILL.md']) {
    it(`works in a folder whose ${name} is huge`, async () => {
      const world = await startWorld({ agents: { coder: [call('read_file', { path: 'a.txt' }), 'Read.'] } });
      huge(world.folder, name);
      assert.equal((await capped(world, ['run', 'coder', 'read it'])).stdout, 'Read.\n');
    });
  }

  it('bounds what the tools take in', async () => {
    const steps = [
      call('read_file', { path: 'big.log' }),
      call('edit_file', { path: 'big.log', old_text: 'text', new_text: 'x' }),
      call('search', { pattern: 'text' }),
      call('execute', { argv: ['sh', '-c', 'yes | head -c 500000000'] }),
    ];
    const world = await startWorld({ agents: { coder: [...steps, 'Done.'] } });
    huge(world.folder, 'big.log');
    assert.equal((await capped(world, ['run', 'coder', 'look', '--attach', 'big.log'])).stdout, 'Done.\n');
    const results = world.model.requests.flatMap(({ results }) => results);
    assert.equal(results.length, steps.length);
    assert.ok(results.every(({ output }) => output.length < 70_000));
    assert.match(results[1].output, /MB|GB/);
  });
});
