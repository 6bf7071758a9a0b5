import assert from 'node:assert/strict';
import path from 'node:path';
import { parseJsonReply } from '../../src/runtime/agent/messages.ts';
import { readMarkdown } from '../../src/runtime/bundles/front-matter.ts';
import { parseManifest } from '../../src/runtime/bundles/manifest.ts';
import { gateText, splitCalls } from '../../src/runtime/models/text-calls.ts';
import { readPlan } from '../../src/runtime/parent/check-plan.ts';
import { layersOf } from '../../src/runtime/protocol/layers.ts';
import { PlntError } from '../../src/runtime/protocol/errors.ts';
import { readable } from '../../src/runtime/tools/command-output.ts';
import { parseGlob } from '../../src/runtime/tools/glob.ts';
import { readServers } from '../../src/runtime/tools/mcp/config.ts';
import { noSuchText } from '../../src/runtime/tools/misses.ts';
import { parseGitConfig } from '../../src/runtime/workspace/copy/repository.ts';
import { parsePath } from '../../src/runtime/workspace/paths.ts';
import { splitRefs } from '../../src/webview/run/markdown/file-refs.ts';
import { put, scratch } from '../support/scratch.ts';

const COMMON = [
  ' ',
  '\n',
  '\r\n',
  '\t',
  'a',
  '1',
  '"',
  '\\',
  ',',
  ':',
  '\0',
  '\ud800',
  'é',
  '__proto__',
  'constructor',
];
const JSON_WORDS = ['{', '}', '[', ']', 'null', '[]', '{}', '"x"', '```', '```json'];
const CALL = '{"name": "read_file", "arguments": {"path": "a"}}';
const REQUEST = { tools: [{ name: 'read_file', parameters: { properties: { path: { type: 'string' } } } }] };
const folder = scratch();

/**
 * plnt's own parsers of text: each with valid samples to damage, words of its syntax, and a check that throws
 * unless the result is sound. Git's index, workspace bytes and patches have property tests of their own.
 */
const TABLE = {
  'tool calls in text': {
    samples: [
      CALL,
      `Look.\n<tool_call>${CALL}</tool_call>`,
      '<function=read_file><parameter=path>a</parameter></function>',
      `<think>hm</think>[TOOL_CALLS][${CALL}]`,
    ],
    words: [
      ...JSON_WORDS,
      '`',
      '<',
      '<tool_call>',
      '</tool_call>',
      '<function=a>',
      '</function>',
      '<parameter=a>',
      '[TOOL_CALLS]',
      '<think>',
      '</think>',
      '<think></think>',
    ],
    check(text) {
      const streamed = (pieces) => {
        let shown = '';
        const gate = gateText(
          true,
          (piece) => (shown += piece),
          () => {},
        );
        pieces.forEach(gate.push);
        return shown;
      };
      assert.doesNotMatch(streamed(text.match(/[^]{1,50}/g) ?? []), /<tool_call>|\[TOOL_CALLS\]/);
      const { text: kept, calls } = splitCalls(text, REQUEST, true);
      assert.ok(text.startsWith(kept) && calls.every(({ name }) => typeof name === 'string'));
    },
  },
  'an answer in JSON': {
    samples: ['```json\n{"a": [1]}\n```'],
    words: JSON_WORDS,
    refusal: SyntaxError,
    check: (text) => assert.notEqual(parseJsonReply(text), undefined),
  },
  'a plan': {
    samples: [
      JSON.stringify({
        kind: 'agents',
        reason: 'r',
        agents: ['a', 'b'].map((id) => ({
          id,
          role: id,
          bundle: 'coder',
          intent: 'i',
          depends_on: id === 'b' ? ['a'] : [],
        })),
      }),
    ],
    words: [...JSON_WORDS, '"b"', '"parent"', '"chat"'],
    check(text) {
      const plan = readPlan(text, { bundles: ['coder'], dynamicRoles: false });
      if (Array.isArray(plan)) return assert.ok(plan.length);
      assert.equal(layersOf(plan.agents).flat().length, new Set(plan.agents.map(({ id }) => id)).size);
      assert.ok(plan.agents.every(({ id, bundle }) => id !== 'parent' && bundle === 'coder'));
    },
  },
  'skill.toml': {
    samples: [
      '[meta]\nname = "a"\nversion = "1.0"\ndescription = "d"\n[runtime]\ntools = ["search"]\nmax_steps = 3\n',
    ],
    words: ['[', ']', '[meta]', '[budget]', '=', '.', '/', '..', '-1', '1e99', 'inf', '#'],
    check(text) {
      const { meta, runtime } = parseManifest(text, 'skill.toml');
      assert.match(`${meta.name}@${meta.version}`, /^[a-z0-9-]+@\d+(\.\d+)*$/);
      assert.ok(Number.isInteger(runtime.max_steps) && runtime.max_steps > 0);
    },
  },
  'front matter': {
    samples: [
      '---\nname: a\ndescription: "Use when: x"\ntools:\n  - Read\n  - Bash(git diff:*)\n---\nBody.\n',
      '---\ntools: [a, b]\ndescription: >\n  Two\n  lines\n---\n',
    ],
    words: [
      '---',
      '---\n',
      '- ',
      '[',
      ']',
      '{',
      '}',
      '(',
      '#',
      '&a ',
      '*a',
      '|',
      "'",
      'tools: ',
      'toString: 1',
    ],
    async check(text) {
      const { body, list, text: field } = readMarkdown(text, 'a.md');
      assert.ok(text.includes(body));
      for (const value of [await field('description'), ...((await list('tools')) ?? [])])
        assert.doesNotMatch(value ?? '', /\n/);
    },
  },
  'mcp.json': {
    samples: [
      '{"servers": {"a": {"command": "x", "args": ["${env:A}"], "env": {"A": "1"}}}}',
      '{"mcpServers": {"a": {"type": "http", "url": "http://localhost/"}}}',
    ],
    words: [...JSON_WORDS, '//', '/*', '${', '"inputs":'],
    check(text) {
      put(folder, { 'mcp.json': text });
      const { servers, errors } = readServers(path.join(folder, 'mcp.json'), null);
      assert.ok(servers.every(({ command, url }) => command || url));
      for (const { error } of errors) assert.match(error, /mcp\.json/);
    },
  },
  "git's config": {
    samples: ['[core]\n\texcludesFile = "~/a b" # c\n[extensions]\nobjectFormat=sha256\n'],
    words: ['[', ']', '=', '#', ';', 'a='],
    check: (text) =>
      assert.ok([...parseGitConfig(text).keys()].every((key) => /\.[a-z][a-z\d-]*$/.test(key))),
  },
  'a glob': {
    samples: ['src/**/*.{ts,tsx}', '!*.test.js'],
    words: ['{', '}', '{a,b}', '{,}', '*', '**/', '*a', '?', '[', ']', '[z-a]', '!', '/', '('],
    check: (text) => assert.equal(typeof parseGlob(text).matches(`src/${'a'.repeat(40)}.ts`), 'boolean'),
  },
  'a path': {
    samples: ['/work/src/a.ts', 'D:\\work\\a.ts', 'src/a.ts'],
    words: ['/', '..', '../', '.', '.git', '.GIT', '~', 'D:', '//', '/work2', 'nul'],
    check(text) {
      for (const [root, platform] of [
        ['/work', 'linux'],
        ['D:\\work', 'win32'],
      ])
        assert.doesNotMatch(parsePath(text, [root], platform), /^\/|(^|\/)(\.\.|\.git)(\/|$)/i);
    },
  },
  'file references in an answer': {
    samples: ['See `app/store.py:12`, (a/b.ts#L3-L9) and C:\\a.js:1:2.'],
    words: ['a.ts', ':1', '#L', '/', '.', '(', ')', '-', '`'],
    check: (text) =>
      assert.equal(
        splitRefs(text)
          .map((piece) => piece.text ?? piece)
          .join(''),
        text,
      ),
  },
  "a command's output": {
    samples: ['\x1b[31mred\x1b[0m\n10%\r100%\n'],
    words: ['\x1b', '\x1b[', '\x1b]', ';', 'm', '\r', '\x07'],
    check: (text) => assert.doesNotMatch(readable(text), /[\r\0]/),
  },
  'the text that an edit missed': {
    samples: ['  1\tfunction a() {\n  2\t  return 1;\n'],
    words: ['function a() {', '  return 2;\n', '}'],
    check: (text) =>
      assert.match(noSuchText('f', `${text}\nend\n`, `${text}?`, '').message, /nothing was written/),
  },
};

/** `check` passes when the parser gives a sound result, or refuses in its documented way. */
export const PARSERS = Object.entries(TABLE).map(
  ([name, { samples, words, refusal = PlntError, check }]) => ({
    name,
    samples,
    words: [...COMMON, ...words],
    async check(text) {
      try {
        await check(text);
      } catch (error) {
        if (!(error instanceof refusal)) throw error;
      }
    },
  }),
);
