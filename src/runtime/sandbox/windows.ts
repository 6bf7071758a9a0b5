/** Windows has no sandbox. These are its rules for finding, starting and ending a program. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { win32 } from 'node:path';
import type { Environment } from '../protocol/editor.ts';
import { PlntError } from '../protocol/errors.ts';
import type { Child, Launch } from './command.ts';

const RUNNABLE = /\.(com|exe|bat|cmd)$/i;
const BATCH = /\.(bat|cmd)$/i;
const GRACE_MS = 500;

export interface Invocation {
  file: string;
  args: string[];
  /** The arguments are already quoted. */
  verbatim: boolean;
}

/** Unlike Windows itself, this never takes a bare name from the working folder, where an agent can write. */
export function findProgram(
  name: string,
  { cwd, env }: Omit<Launch, 'argv'>,
  isFile: (file: string) => boolean,
): string | undefined {
  const listed = (env.PATHEXT ?? '.COM;.EXE;.BAT;.CMD').split(';').filter((ext) => RUNNABLE.test(ext));
  const names = RUNNABLE.test(name) ? [name] : listed.map((ext) => name + ext.toLowerCase());
  const onPath = (env.PATH ?? '').split(';').map((dir) => dir.replaceAll('"', ''));
  const dirs = /[\\/]/.test(name) ? [cwd] : onPath.filter((dir) => win32.isAbsolute(dir));
  return dirs.flatMap((dir) => names.map((each) => win32.resolve(dir, each))).find(isFile);
}

export function invocationOf(program: string, args: string[], env: Environment): Invocation {
  if (!BATCH.test(program)) return { file: program, args, verbatim: false };
  const line = [program, ...args].map(quoteForBatch).join(' ');
  const flags = ['/d', '/e:on', '/v:off', '/s', '/c'];
  return { file: systemProgram('cmd.exe', env), args: [...flags, `"${line}"`], verbatim: true };
}

/** Keeps an argument whole through cmd.exe, which reads it again when a shim passes on `%*`. */
export function quoteForBatch(arg: string): string {
  if (/[\r\n]/.test(arg)) {
    throw new PlntError(
      'invalid',
      'An argument of a .cmd or .bat program cannot hold a line break.',
      'Put the text in a file and pass its path.',
    );
  }
  // A script that passes on "%~1" would have a last backslash escape its quote.
  if (/^[\w@+:./\\-]+$/.test(arg) && !arg.endsWith('\\')) return arg;
  const escaped = arg
    // A doubled quote never leaves cmd.exe outside quotes, where & and | would act.
    .replace(/(\\*)("|$)/g, '$1$1$2$2')
    // An empty slice of %cd% after each percent sign keeps %NAME% from being expanded.
    .replaceAll('%', '%%cd:~,%');
  return `"${escaped}"`;
}

export function treeKill(pid: number, env: Environment): Invocation {
  return { file: systemProgram('taskkill.exe', env), args: ['/pid', `${pid}`, '/t', '/f'], verbatim: false };
}

function systemProgram(name: string, env: Environment): string {
  return win32.join(env.SYSTEMROOT ?? 'C:\\Windows', 'System32', name);
}

function isProgram(file: string): boolean {
  try {
    // Store apps, such as python.exe, are reparse points that `stat` can't follow.
    return fs.lstatSync(file, { throwIfNoEntry: false })?.isDirectory() === false;
  } catch {
    // PATH may name another account's folder, or a drive that is offline.
    return false;
  }
}

export async function startWindows(launch: Launch, interactive: boolean): Promise<Child> {
  const { argv, cwd, env } = launch;
  const [name = '', ...rest] = argv;
  const program = findProgram(name, launch, isProgram);
  if (!program) {
    throw new PlntError(
      'not_found',
      `There is no program named ${name} on PATH.`,
      'This is Windows: for a shell command, run ["powershell", "-Command", "..."].',
    );
  }
  const { file, args, verbatim } = invocationOf(program, rest, env);
  const child = spawn(file, args, {
    cwd,
    // Python would write to a pipe in the ANSI code page, and fail on any character that it lacks.
    env: { PYTHONIOENCODING: 'utf-8', ...env },
    windowsHide: true,
    windowsVerbatimArguments: verbatim,
  });
  await once(child, 'spawn');
  // Killing a process that is already ending can fail with EPERM, which would end the runtime if unheard.
  child.on('error', () => {});
  child.stdin.on('error', () => {});
  if (!interactive) child.stdin.end();
  let killed = false;
  child.once('exit', () => {
    // A background child may hold the output open.
    setTimeout(() => [child.stdout, child.stderr].forEach((stream) => stream.destroy()), GRACE_MS).unref();
  });
  return {
    stdin: interactive ? child.stdin : null,
    stdout: child.stdout,
    stderr: child.stderr,
    exited: new Promise((resolve) => child.once('close', (code) => resolve(killed ? null : code))),
    kill() {
      if (killed || child.exitCode !== null) return;
      killed = true;
      const taskkill = treeKill(child.pid as number, env);
      execFile(taskkill.file, taskkill.args, { windowsHide: true }, () => child.kill());
    },
  };
}
