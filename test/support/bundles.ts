import { createHmac } from 'node:crypto';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { createSandbox } from '../../src/runtime/sandbox/sandbox.ts';
import { call } from './model-server.ts';
import { skip } from './needs.ts';
import { processesWith } from './processes.ts';
import { cleanEnv } from './runtime.ts';
import { scratch, until } from './scratch.ts';

/** The script of the protocol's reference server. */
export const MCP_SERVER = fileURLToPath(
  import.meta.resolve('@modelcontextprotocol/server-everything/dist/index.js'),
);

/** A bundle's files. `runtime` and `more` are TOML: the body of that table, and whatever follows it. */
export function bundleFiles({
  name = 'helper',
  version = '1.0.0',
  runtime = 'tools = ["read_file"]',
  more = '',
  files = {},
} = {}) {
  return {
    'skill.toml': `[meta]\nname = "${name}"\nversion = "${version}"\ndescription = "Helps."\n\n[runtime]\n${runtime}\n\n${more}\n`,
    'prompt.md': 'You help.\n',
    ...files,
  };
}

export const bundleFolder = (options?) => scratch(bundleFiles(options));

/** Installs such a bundle, and returns the fields that make a session of it. */
export async function withBundle(runtime, options?, config?) {
  return { bundle: (await runtime.call('prepare_bundle', { bundle: bundleFolder(options), config })).name };
}

/** `files`, moved into a folder. */
export const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));

/** Answers the run's approval request of that number, and returns it. */
export async function answer(runtime, run, index, given) {
  const request = await until(() => run.of('approval_requested')[index]);
  const { session_id } = run;
  await runtime.call('answer_approval', { session_id, approval_id: request.approval_id, answer: given });
  return request;
}

/** Skips the suite where no sandbox works. */
export function needSandbox() {
  before(async function () {
    const problem = await createSandbox({ env: cleanEnv(), plntHome: scratch() }).problem();
    if (problem) skip(this, problem);
  });
}

/** Whether a process whose command line holds `text` is running. */
export const isRunning = (text) => processesWith(text).length > 0;

/** The examples of docs/bundles.md: the files that it names, and each `sh` block's commands as arguments. */
export function documented() {
  const page = fs.readFileSync(new URL('../../docs/bundles.md', import.meta.url), 'utf8');
  const files = [...page.matchAll(/^`(\S+\/\S+)`:\n\n```\w+\n([^]*?)^```/gm)].map(([, name, text]) => [
    name,
    text,
  ]);
  const lines = [...page.matchAll(/^```sh\n([^]*?)^```/gm)].flatMap(([, block]) => block.trim().split('\n'));
  const commands = lines.map((line) =>
    line
      .match(/"[^"]*"|\S+/g)
      .slice(1)
      .map((word) => word.replaceAll('"', '')),
  );
  return { files: { 'README.md': 'Tea and tea and more tea\n', ...Object.fromEntries(files) }, commands };
}

/** What a model would do as each of those agents. */
export const documentedAgents = () => ({
  guide: [call('read_file', { path: 'README.md' }), ({ results }) => `It says: ${results[0].output}`],
  'word-counter': [
    call('top_words', { path: 'README.md', limit: 2 }),
    ({ results }) => `Counted ${results[0].output}`,
  ],
  'note-taker': [
    call('add_note', { text: 'The release is on Friday' }),
    ({ results }) => `Noted: ${results[0].output}`,
  ],
});

/** The line that note-taker writes with the page's key. */
export const documentedNote = () =>
  `- The release is on Friday (${createHmac('sha256', 'example-key').update('The release is on Friday').digest('hex').slice(0, 8)})\n`;
