/** A bundle's own tools, for one agent. Each language has a process, which stays warm from call to call. */
import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../protocol/editor.ts';
import { explain, PlntError } from '../../protocol/errors.ts';
import type { Command } from '../../sandbox/command.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import type { CommandPlace, PrivateCopy } from '../../workspace/private-copy.ts';
import type { Report } from '../define.ts';
import { foreignTool } from '../foreign.ts';
import type { Redact } from '../redact.ts';
import type { CallContext, Tool } from '../tool.ts';
import { hostProcess, type HostProcess } from './host-process.ts';
import type { Described, Reply, Start } from './messages.ts';
import { type Language, languageOf, programFor } from './programs.ts';

const LOAD_SECONDS = 60;
const CALL_SECONDS = 120;
const SHOWN_PRINTS = 2000;

export interface ToolSetup extends Pick<Start, 'root' | 'files'> {
  context: Omit<Start['context'], 'workdir'>;
  agent: string;
  /** Absent when the tools get no workspace. */
  copy: PrivateCopy | undefined;
  /** What they must not see even with no workspace: the user's folder, and other tenants'. */
  hidden: string[];
  readOnly: boolean;
  /** A folder for them alone, which no other agent's tools or commands can see. */
  scratch: string;
  sandbox: Sandbox;
  dist: string;
  env: Environment;
  redact: Redact;
  /** Gets a function that ends what was started. */
  onClose: (close: () => Promise<void>) => void;
}

/** Loads the tool files, which needs no copy of the workspace. */
export async function loadTools(setup: ToolSetup, signal: AbortSignal): Promise<Tool[]> {
  const languages = new Set(setup.files.flatMap((file) => languageOf(file) ?? []));
  return (await Promise.all([...languages].map((language) => loadLanguage(language, setup, signal)))).flat();
}

async function loadLanguage(language: Language, setup: ToolSetup, signal: AbortSignal): Promise<Tool[]> {
  const { root, context, agent, copy, readOnly, sandbox, redact } = setup;
  const files = setup.files.filter((file) => languageOf(file) === language);
  const program = programFor(language, setup.dist, setup.env);
  const scratch = path.join(setup.scratch, language);
  const spare = path.join(scratch, 'work');
  fs.mkdirSync(spare, { recursive: true });
  let running: HostProcess | undefined;
  let closed = false;
  setup.onClose(async () => ((closed = true), running?.end()));

  function describeFailure({ error, printed }: Reply & { printed: string }): string {
    const tail = redact(printed).trim().slice(-SHOWN_PRINTS);
    return redact(error ?? 'It gave no result.') + (tail && `\nIt printed:\n${tail}`);
  }

  function commandFor(place: CommandPlace | undefined): Command {
    const writes = place && !readOnly;
    return {
      argv: program.argv,
      dir: place?.dir ?? spare,
      top: writes ? place.top : spare,
      scratch,
      folder: place?.folder ?? null,
      hidden: place?.hidden ?? setup.hidden,
      readable: [
        root,
        ...program.readable,
        ...(place?.readable ?? []),
        ...(place && !writes ? [place.top] : []),
      ],
      writable: [context.data_dir],
      // The usual PATH leads into the copy, where an agent could plant a program.
      env: { ...program.env, PATH: setup.env.PATH ?? setup.env.Path },
      network: true,
      interactive: true,
    };
  }

  async function start(place: CommandPlace | undefined, signal: AbortSignal): Promise<Described[]> {
    const command = commandFor(place);
    const host = (running = hostProcess(await sandbox.spawn(command)));
    if (closed) await host.end();
    const reply = await host.ask(
      { root, files, context: { ...context, workdir: command.dir } },
      LOAD_SECONDS,
      signal,
    );
    if (reply.tools) return reply.tools;
    await host.end();
    throw new PlntError('invalid', `The tools of ${context.bundle} did not load. ${describeFailure(reply)}`);
  }

  async function callIn(
    place: CommandPlace | undefined,
    { name, timeout }: Described,
    args: Record<string, unknown>,
    signal: AbortSignal,
  ): Promise<Report> {
    if (!running?.isAlive()) await start(place, signal);
    const reply = await running!.ask({ name, args }, timeout ?? CALL_SECONDS, signal);
    return reply.output === undefined
      ? { ok: false, output: describeFailure(reply) }
      : { output: reply.output };
  }

  async function run(
    tool: Described,
    args: Record<string, unknown>,
    { signal, waiting }: CallContext,
  ): Promise<Report> {
    if (!copy) return callIn(undefined, tool, args, signal);
    // A failure is returned and not thrown, so that the files changed before it are still reported.
    const { result, changed, notes } = await copy.command({ agent, signal, waiting }, (place) =>
      callIn(place, tool, args, signal).catch((error) => ({ ok: false, output: explain(error) })),
    );
    const output = copy.relativize(redact(result.output)) + notes.map((note) => `\n[${note}]`).join('');
    return { ...result, output, changed };
  }

  const described = await start(undefined, signal);
  // A sandbox cannot be shown the copy later, so the first call starts another process.
  if (copy) await running?.end();
  return described.map((tool) =>
    foreignTool({ ...tool, read_only: false, redact, run: (args, context) => run(tool, args, context) }),
  );
}
