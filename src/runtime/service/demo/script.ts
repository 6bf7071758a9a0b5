import { ModelError, type ModelRequest, type ToolResultPart } from '../../models/model.ts';
import { clip } from '../../protocol/format.ts';
import type { Plan } from '../../protocol/plan.ts';
import { BUGS, TEST_FILE } from './known-bugs.ts';

/**
 * What the scripted model says next. The words are fixed, but each claim about a line, a file or a
 * test run is taken from the real result of a tool.
 */

export const DEMO_MESSAGE = 'audit app/store.py for bugs and write tests for it';

const STORE = 'app/store.py';
const TESTS = 'tests/test_store.py';
const COMMAND = [
  process.platform === 'win32' ? 'python' : 'python3',
  '-B',
  '-m',
  'unittest',
  'tests.test_store',
];

export interface Move {
  text: string;
  calls?: { name: string; args: unknown }[];
}

const PLAN: Plan = {
  kind: 'agents',
  reason: 'The tests should cover what the audit finds, so the test writer waits for the reviewer.',
  agents: [
    {
      id: 'code-reviewer',
      role: 'Reviewer',
      bundle: 'code-reviewer',
      intent: `audit ${STORE} for bugs`,
      depends_on: [],
    },
    {
      id: 'test-writer',
      role: 'Test writer',
      bundle: 'test-writer',
      intent: `write tests for ${STORE}`,
      depends_on: ['code-reviewer'],
    },
  ],
};

export function nextMove({ system, messages, output_schema }: ModelRequest): Move {
  const parts = messages.flatMap((message) => (message.role === 'user' ? message.content : []));
  const task = parts.find((part) => part.type === 'text')?.text ?? '';
  if (!task.includes(`<user_message>\n${DEMO_MESSAGE}\n</user_message>`)) throw offScript();
  if (output_schema) return { text: JSON.stringify(PLAN) };

  const results = parts.filter((part) => part.type === 'tool_result');
  if (system.includes('<agent id="code-reviewer"')) return review(results);
  if (system.includes('<agent id="test-writer"')) return writeTests(results);
  return merge(task);
}

function offScript(): ModelError {
  const hint = 'Connect a model and start a new chat to ask anything else.';
  return new ModelError(
    'refusal',
    'The scripted demo plays one recorded job and can answer nothing else.',
    hint,
  );
}

const read = (path: string): { name: string; args: unknown } => ({ name: 'read_file', args: { path } });

const quoted = (output: string): string => `\`\`\`text\n${clip(output.trim(), 600)}\n\`\`\``;

function review([store, server]: ToolResultPart[]): Move {
  if (!store) return { text: 'Reading the store first.', calls: [read(STORE)] };
  if (!store.ok) return { text: `I could not read \`${STORE}\`.\n\n${quoted(store.output)}` };
  if (!server)
    return {
      text: 'Now its caller, which might guard against some of this.',
      calls: [read('app/server.py')],
    };

  const lines = store.output.split('\n');
  const findings = BUGS.flatMap(({ code, severity, finding }) => {
    const line = lines.find((text) => text.includes(code))?.match(/\d+/)?.[0];
    return line ? `**${severity}** \`${STORE}:${line}\`: ${finding}` : [];
  });
  const list = findings.map((finding, index) => `${index + 1}. ${finding}`).join('\n');
  return { text: `Bugs found in \`${STORE}\`: ${findings.length}.\n\n${list}` };
}

function writeTests([store, , written, run]: ToolResultPart[]): Move {
  if (!store) {
    return {
      text: 'Reading the store, and an existing test for its style.',
      calls: [read(STORE), read('tests/test_server.py')],
    };
  }
  if (!written) {
    const write = { name: 'write_file', args: { path: TESTS, content: TEST_FILE } };
    return { text: 'One test for each finding, and three for the main path.', calls: [write] };
  }
  if (!written.ok)
    return {
      text: `I could not write \`${TESTS}\`, so there are no new tests.\n\n${quoted(written.output)}`,
    };
  if (!run) return { text: 'Running them.', calls: [{ name: 'execute', args: { argv: COMMAND } }] };
  return { text: `I wrote \`${TESTS}\`. ${describeRun(run.output)}` };
}

function describeRun(output: string): string {
  const command = `\`${COMMAND.join(' ')}\``;
  const total = Number(/^Ran (\d+) tests? in /m.exec(output)?.[1]);
  if (!total) return `The tests were **not run**. ${command} gave:\n\n${quoted(output)}`;
  const failed = [...output.matchAll(/^(?:FAIL|ERROR): (\w+)/gm)].map(([, name]) => `- \`${name}\``);
  const counts = `${command} ran ${total} tests: **${total - failed.length} passed, ${failed.length} failed**.`;
  return failed.length ? `${counts} These fail until the store is fixed:\n\n${failed.join('\n')}` : counts;
}

/** Repeats each agent's answer, or the news of its failure, so that nothing is added to them. */
function merge(task: string): Move {
  const reports = [...task.matchAll(/<report>\n([^]*?)\n<\/report>/g)];
  if (!reports.length) throw offScript();
  // A report opens with the agent's assignment and ends with its changed files.
  const [audit, tests] = reports.map(([, report = '']) => report.split('\n\n').slice(1, -1).join('\n\n'));
  return { text: `### Audit\n\n${audit}\n\n### Tests\n\n${tests}` };
}
