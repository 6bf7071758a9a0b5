import assert from 'node:assert/strict';
import path from 'node:path';
import { readAgentFile } from '../../../src/runtime/bundles/agent-files.ts';
import { renderPrompt } from '../../../src/runtime/bundles/bundle.ts';
import { completeConfig } from '../../../src/runtime/bundles/schemas.ts';
import { scratch } from '../../support/scratch.ts';

const ALL = ['list_files', 'read_file', 'search', 'write_file', 'edit_file', 'execute'];
const load = (text, name = 'helper.md') => readAgentFile(path.join(scratch({ [name]: text }), name));
const withMatter = (matter, name?) => load(`---\n${matter}\n---\nYou help.\n`, name);

describe('a Markdown agent', () => {
  it('becomes a bundle, and says what could not be carried over', async () => {
    const { bundle, notes } = await withMatter(
      'name: Bug Finder\ndescription: Use when: a test fails\ntools: Read, Grep, Bash(git diff:*), WebFetch, mcp__github__get_issue\nmodel: opus\nmaxTurns: 7',
    );
    const { meta, runtime, mcp } = bundle.manifest;
    assert.deepEqual(
      [meta.name, meta.description, bundle.prompt],
      ['bug-finder', 'Use when: a test fails', 'You help.'],
    );
    assert.deepEqual(runtime, {
      tools: ['read_file', 'search', 'execute'],
      model_hint: 'deep',
      max_steps: 7,
    });
    assert.deepEqual(mcp.servers, ['github']);
    assert.match(notes.join('\n'), /no tool like WebFetch.*\n.*Bash\(git diff:\*\) are not kept.*\n.*github/);
  });

  for (const [matter, tools] of [
    ['description: x', ALL],
    ['tools: []', []],
    ['tools: [Read, toString: 1]', ['read_file']],
    ["tools: ['search/codebase', 'edit']", ALL.slice(0, 5)],
    ['tools:\n  - Read\n  - Edit', ['read_file', 'edit_file']],
    ['tools:\n- Read # only', ['read_file']],
    ['disallowedTools: Write, Edit, Bash', ALL.slice(0, 3)],
  ]) {
    it(`gets ${tools.length} tools for ${JSON.stringify(matter)}`, async () => {
      assert.deepEqual((await withMatter(matter)).bundle.manifest.runtime.tools, tools);
    });
  }

  it('takes its name and description from the file when it has no front matter', async () => {
    const { meta } = (await load('# Plans work\nThink.', 'Plänner.agent.md')).bundle.manifest;
    assert.deepEqual([meta.name, meta.description], ['planner', 'Plans work']);
  });

  it('is the same with a BOM and CRLF', async () => {
    const text = '---\nname: a\ntools: Read\n---\nOne.\nTwo.\n';
    const saved = await load(`\ufeff${text.replaceAll('\n', '\r\n')}`);
    assert.equal(saved.bundle.digest, (await load(text)).bundle.digest);
  });

  it('keeps text that looks like a placeholder', async () => {
    const { bundle } = await load('Templates say {{ config.title }}.');
    assert.equal(renderPrompt(bundle, await completeConfig(bundle, {})), 'Templates say {{ config.title }}.');
  });

  it('names the line of a fault', async () => {
    await assert.rejects(withMatter('name: a\ntools: [Read'), /helper\.md:3: tools: /);
    await assert.rejects(
      withMatter(`description: ${'"'.repeat(20_000)}`),
      /helper\.md:2: description: it is longer/,
    );
    await assert.rejects(load('---\nname: a\n---\n'), /it has no instructions/);
  });
});
