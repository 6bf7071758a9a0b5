import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { settleReply, textOf } from '../../../src/runtime/models/reply.ts';
import { gateText } from '../../../src/runtime/models/text-calls.ts';
import { callsIn, closeServers, connected, failsWith, READ, user } from './support.ts';

const JSON_CALL = '{"name": "read_file", "arguments": {"path": "7", "start": 2}}';
const CALL = { name: 'read_file', args: { path: '7', start: 2 } };
const request = { system: '', messages: [user('Go.')], tools: [READ] };

/** Streams `text` in pieces of the given sizes, as a server would. */
function play(text, sizes = [1], stop = 'end', asked = request) {
  const seen = { text: '', thinking: '' };
  const gate = gateText(
    true,
    (piece) => (seen.text += piece),
    (piece) => (seen.thinking += piece),
  );
  for (let at = 0, n = 0; at < text.length;) gate.push(text.slice(at, (at += sizes[n++ % sizes.length])));
  const reply = settleReply({ content: [{ type: 'text', text }], stop }, asked);
  gate.finish(textOf(reply));
  return { reply, seen };
}

const CALLS = {
  'bare JSON': [JSON_CALL],
  'a list': [`[${JSON_CALL}, ${JSON_CALL}]`, 2],
  'one a line': [`${JSON_CALL}\n${JSON_CALL}`, 2],
  'a code fence': [`\n\`\`\`json\n${JSON_CALL}\n\`\`\`\n`],
  "Llama's parameters": [`<|python_tag|>${JSON_CALL.replace('arguments', 'parameters')}`],
  'tags after words': [
    `Let me look.\n<tool_call>\n${JSON_CALL}\n</tool_call>\n<tool_call>${JSON_CALL}`,
    2,
    'Let me look.',
  ],
  'a list in tags': [`<tool_call>[${JSON_CALL}]</tool_call>`],
  'tags and an invented result': [
    `<tool_call>${JSON_CALL}</tool_call>\n<tool_response>made up</tool_response><tool_call>${JSON_CALL}</tool_call>`,
  ],
  "Mistral's list": [`[TOOL_CALLS][${JSON_CALL}]`],
  "Mistral's name and arguments": ['[TOOL_CALLS]read_file[ARGS]{"path": "7", "start": 2}'],
  "Qwen Coder's XML": [
    '<tool_call>\n<function=read_file>\n<parameter=path>\n7\n</parameter>\n<parameter=start>\n2\n</parameter>\n</function>\n</tool_call>',
  ],
  'JSON after reasoning': [`<think>a < b</think>\n\n${JSON_CALL}`],
};

const ANSWERS = [
  'Use a[0] < b, then <b>stop</b>.',
  '{"name": "plnt", "version": "1"}',
  '```json\n{"a": 1}\n```\nThat is the file.',
  '[1] is a footnote.',
  `A call looks like this:\n\`\`\`\n<tool_call>${JSON_CALL}</tool_call>\n\`\`\``,
  `The file holds ${JSON_CALL} on line 3.`,
  'Qwen writes <tool_call> tags.',
  'It ends in <tool_',
];

describe('tool calls that arrive as text', () => {
  afterEach(closeServers);

  for (const [name, [text, count = 1, said = '']] of Object.entries(CALLS))
    it(`runs and never shows ${name}`, () => {
      const { reply, seen } = play(text);
      assert.deepEqual([reply.stop, callsIn(reply)], ['tool_calls', Array(count).fill(CALL)]);
      assert.deepEqual([seen.text.trim(), textOf(reply)], [said, said]);
    });

  it('leaves an answer alone, even one that quotes a call', () => {
    for (const text of ANSWERS) {
      const { reply, seen } = play(text);
      assert.deepEqual([reply, seen.text], [{ content: [{ type: 'text', text }], stop: 'end' }, text]);
    }
  });

  it('shows the same however the stream is divided', () => {
    const texts = fc.constantFrom(...ANSWERS, ...Object.values(CALLS).map(([text]) => text));
    const property = fc.property(
      texts,
      fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 }),
      (text, sizes) => assert.deepEqual(play(text, sizes).seen, play(text).seen),
    );
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('shows reasoning in tags as thinking', () => {
    const { reply, seen } = play('<think>a < b</think>\n\nIt is b.');
    assert.deepEqual([seen, textOf(reply)], [{ text: 'It is b.', thinking: 'a < b' }, 'It is b.']);
  });

  it('neither runs nor shows a call that was cut off', () => {
    for (const text of [JSON_CALL, JSON_CALL.slice(0, 45), `<tool_call>${JSON_CALL}`, '<tool_call>{"na']) {
      const { reply, seen } = play(text, [3], 'length');
      assert.deepEqual([reply, seen.text], [{ content: [], stop: 'length' }, '']);
    }
  });

  it('tells the model when its JSON is broken', () => {
    for (const text of [JSON_CALL.slice(0, -1), `<tool_call>${JSON_CALL.slice(0, -1)}</tool_call>`])
      assert.match(play(text).reply.content[0].error, /not a valid JSON object/);
  });

  it('takes a structured answer that resembles a call as the answer', () => {
    const text = '{"name": "main", "arguments": ["argv"]}';
    assert.equal(textOf(play(text, [1], 'end', { ...request, output_schema: {} }).reply), text);
  });

  it('names the set-up fault when it cannot read a call', async () => {
    const { generate, seen } = await connected(() => '<tool_call>read_file(path="a")</tool_call>', {
      wire: 'chat',
    });
    await failsWith(generate(), 'bad_reply', /as text.*--jinja/);
    assert.equal(seen.text, '');
  });
});
