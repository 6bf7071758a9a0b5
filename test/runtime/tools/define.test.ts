import assert from 'node:assert/strict';
import { BUILTIN_TOOLS, builtinTools } from '../../../src/runtime/tools/builtin.ts';
import { closeWorkspaces, workspace } from './setup.ts';

describe('the built-in tools', () => {
  afterEach(closeWorkspaces);

  it('have definitions that stay under 3 kB, since every request carries them', () => {
    const tools = builtinTools(BUILTIN_TOOLS, {});
    assert.equal(tools.length, 6);
    assert.ok(JSON.stringify(tools).length < 3000);
  });

  it('come in one order, and say which are read-only', () => {
    const tools = builtinTools(['execute', 'a_custom_tool', 'search', 'edit_file'], {});
    assert.deepEqual(
      tools.map((tool) => [tool.name, tool.read_only]),
      [
        ['search', true],
        ['edit_file', false],
        ['execute', false],
      ],
    );
  });

  it('take null for an absent argument, and numbers and booleans as strings', async () => {
    const { call, inCopy } = await workspace({ 'a.txt': '1\n2\n2\n' });
    assert.equal((await call('read_file', { path: 'a.txt', start: '3', end: null })).output, '3\t2');
    assert.equal((await call('list_files', null)).output, 'a.txt');
    await call('edit_file', { path: 'a.txt', old_text: '2', new_text: '', replace_all: 'True' });
    assert.equal(await inCopy('a.txt'), '1\n\n\n');
  });

  it('name a missing, mistyped or unknown argument, and show the right call', async () => {
    const { refused } = await workspace({ 'a.txt': 'a' });
    assert.match(
      await refused('write_file', { path: 'b.txt', content: null }),
      /content: .*write_file\(path, content\)/,
    );
    assert.match(await refused('read_file', { path: 'a.txt', start: 'two' }), /start: /);
    assert.match(
      await refused('read_file', { path: 'a.txt', offset: 5 }),
      /"offset".*read_file\(path, start\?, end\?\)/,
    );
    assert.match(await refused('search', 'text'), /search\(pattern, root\?, glob\?\)/);
  });

  it('keep every output within the limit', async () => {
    const names = Array.from({ length: 200 }, (_, index) => `a-file-with-a-long-name-${index}.txt`);
    const { run } = await workspace({
      'line.txt': 'x'.repeat(2e6),
      ...Object.fromEntries(names.map((name) => [name, 'hit\n'])),
    });
    for (const [tool, args] of [
      ['list_files', {}],
      ['read_file', { path: 'line.txt' }],
      ['read_file', { path: `../${'long/'.repeat(500)}` }],
      ['search', { pattern: 'hit|x' }],
      ['edit_file', { path: 'line.txt', old_text: 'xx', new_text: 'y' }],
      ['execute', { argv: ['cat', 'line.txt'] }],
    ]) {
      const { output } = await run(tool, args, { outputLimit: 1000 });
      assert.ok(output.length > 100 && output.length <= 1000, `${tool} gave ${output.length}`);
    }
  });

  it('do nothing once the run is stopped', async () => {
    const { refused, inCopy } = await workspace({});
    await refused('write_file', { path: 'a.txt', content: 'a' }, { signal: AbortSignal.abort() });
    assert.equal(await inCopy('a.txt'), undefined);
  });
});
