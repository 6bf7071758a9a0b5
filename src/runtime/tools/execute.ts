import fs from 'node:fs';
import * as z from 'zod';
import { explain, hintOf, messageOf, PlntError } from '../protocol/errors.ts';
import { intoCopy } from '../sandbox/paths.ts';
import { collect, type Outcome } from '../sandbox/run.ts';
import { type CommandPlace, INCLUDE_HINT } from '../workspace/private-copy.ts';
import { type Binding, writerOf } from './binding.ts';
import { headAndTail, readable, throttle } from './command-output.ts';
import { defineTool, type Report } from './define.ts';
import type { CallContext, Tool } from './tool.ts';

const MAX_OUTPUT = 30_000;
const MAX_TIMEOUT_SECONDS = 3600;
const MAX_FILES_NAMED = 10;
const SHELL = process.platform === 'win32' ? '["powershell","-Command","a | b"]' : '["sh","-c","a | b"]';
const OPERATORS = new Set(['|', '||', '&&', '>', '>>', '<', '2>', '2>&1', '2>/dev/null']);
const NETWORK_ERROR =
  /EAI_AGAIN|ENOTFOUND|ENETUNREACH|network is unreachable|(not|n't) resolve host|in name resolution|nodename nor servname|GOPROXY=off|--offline|offline mode|network was disabled|UnknownHostException/i;

const Input = z.strictObject({
  argv: z.array(
    z.preprocess((arg) => (typeof arg === 'number' ? String(arg) : arg), z.string()),
    `give a list such as ["npm","test"], or ${SHELL} for a shell line`,
  ),
  timeout: z.number().default(120).describe('Seconds'),
  network: z.boolean().optional().describe('Ask the user for network access, as to install packages'),
});
type Input = z.output<typeof Input>;

export function execute(binding: Binding): Tool {
  return defineTool({
    name: 'execute',
    description: `Run one program in the workspace root, and get its exit code and output. No shell: for pipes, globs or cd use ${SHELL}. No stdin or network. Background processes end with it.`,
    input: Input,
    read_only: false,
    async run(input, context) {
      checkInput(input);
      const confined = await getApproval(binding, input, context);
      // A failure is returned and not thrown, so that the files changed before it are still reported.
      const { result, changed, notes } = await binding.copy.command(writerOf(binding, context), (place) =>
        runIn(place, confined, binding, input, context).catch((error) => ({
          ok: false,
          output: explain(error),
        })),
      );
      changed.sort((a, b) => (a.path < b.path ? -1 : 1));
      const files = some(changed.map(({ path, op }) => `${path} (${op})`));
      return {
        ...result,
        output: result.output + asNotes([...notes, files && `Changed: ${files}`]),
        changed,
      };
    },
  });
}

function checkInput({ argv, timeout }: Input): void {
  if (!argv[0])
    throw new PlntError('invalid', 'argv names no program.', 'Give a list such as ["npm","test"].');
  if (timeout <= 0) throw new PlntError('invalid', 'timeout must be above 0.', 'Give it in seconds.');
  if (argv.some((arg) => arg.includes('\0'))) {
    throw new PlntError('invalid', 'An argument cannot hold a NUL character.', 'Put the data in a file.');
  }
  const isLine = argv.length === 1 && /^[^\s/\\]+\s/.test(argv[0]);
  if (isLine || argv[0] === 'cd' || /^\w+=/.test(argv[0]) || argv.some((arg) => OPERATORS.has(arg))) {
    throw new PlntError(
      'invalid',
      'argv looks like a shell line, and there is no shell, so nothing ran.',
      `Give the program and each argument as separate strings, or use ${SHELL}.`,
    );
  }
}

/** Asks before the write lock is taken, so that other agents go on meanwhile. True when a sandbox works. */
async function getApproval(
  { sandbox }: Binding,
  { argv, network }: Input,
  context: CallContext,
): Promise<boolean> {
  const problem = await sandbox.problem();
  if (problem === null) {
    if (network) await context.approve({ reason: 'network', argv });
    return true;
  }
  await context.approve({ reason: 'unsandboxed', argv }).catch((error) => {
    throw new PlntError('forbidden', messageOf(error), [hintOf(error), problem].filter(Boolean).join(' '));
  });
  return false;
}

async function runIn(
  place: CommandPlace,
  confined: boolean,
  { copy, sandbox }: Binding,
  input: Input,
  { signal, onOutput, outputLimit, spareSeconds }: CallContext,
): Promise<Report> {
  const argv = input.argv.map((arg) => (fs.existsSync(intoCopy(arg, place)) ? intoCopy(arg, place) : arg));
  if (!confined && argv.some((arg) => namesFolder(arg, place))) {
    throw new PlntError(
      'forbidden',
      "The command names the user's own folder, and no sandbox protects it here, so nothing ran.",
      'Use paths relative to the workspace.',
    );
  }
  const seconds = Math.min(
    input.timeout,
    MAX_TIMEOUT_SECONDS,
    Math.max(1, Math.ceil(spareSeconds?.() ?? Infinity)),
  );
  const limit = Math.min(MAX_OUTPUT, outputLimit);
  const tidy = (text: string): string => copy.relativize(readable(text));
  const live = throttle((text) => onOutput(tidy(text)));
  const child = await sandbox.spawn({ ...place, argv, network: input.network });
  const outcome = await collect(child, {
    signal,
    timeoutMs: seconds * 1000,
    keep: limit,
    onOutput: live.push,
  });
  live.flush();
  const status = statusOf(outcome, seconds, input);
  const notes = asNotes(outcome.code ? causesOf(outcome, place, confined, input) : []);
  const output = headAndTail(outcome, tidy, limit - status.length - notes.length - 1).trimEnd();
  return { ok: outcome.code === 0, output: status + (output && `\n${output}`) + notes };
}

/** Whether the text holds the path of the user's folder, in any letter case and with either slash. */
export function namesFolder(text: string, { folder, dir }: Pick<CommandPlace, 'folder' | 'dir'>): boolean {
  if (folder === null) return false;
  const plain = (path: string): string => path.toLowerCase().replace(/\\+/g, '/');
  const parts = plain(text).replaceAll(plain(dir), '.').split(plain(folder));
  return parts.slice(1).some((after, index) => !/[\w.]$/.test(parts[index] ?? '') && !/^[\w.-]/.test(after));
}

function statusOf({ code, timedOut }: Outcome, seconds: number, { timeout }: Input): string {
  const advice = seconds < timeout ? 'No more time could be given.' : 'If it needs longer, raise timeout.';
  if (timedOut) return `Timed out after ${seconds} s. ${advice}`;
  return code === null ? 'Stopped.' : `Exit code ${code}`;
}

/** What the model can't tell from the output: how the copy and the sandbox differ from the user's own terminal. */
function causesOf(
  { head, tail }: Outcome,
  { secretsLeftOut }: CommandPlace,
  confined: boolean,
  input: Input,
): string[] {
  const output = head + tail;
  const causes: string[] = [];
  if (confined && !input.network && NETWORK_ERROR.test(output)) {
    causes.push('There is no network. If the command needs it, run it again with network: true.');
  }
  if (confined && /read-only file system/i.test(output)) {
    causes.push('Only the workspace and $TMPDIR are writable. Use paths relative to the workspace.');
  }
  if (secretsLeftOut.length) {
    causes.push(`Left out of this copy as secret: ${some(secretsLeftOut)}. ${INCLUDE_HINT}`);
  }
  return causes;
}

function some(names: string[]): string {
  const more = names.length - MAX_FILES_NAMED;
  return names.slice(0, MAX_FILES_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function asNotes(notes: string[]): string {
  return notes.map((note) => note && `\n[${note}]`).join('');
}
