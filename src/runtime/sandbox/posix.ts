import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { Child, Launch } from './command.ts';

/** How long what a command left behind may hold the output open, once it has been asked to end. */
const GRACE_MS = 2000;
/** A sandbox leaves nothing behind, so only a very busy machine takes long to deliver the output. */
const CONTAINED_GRACE_MS = 30_000;

/**
 * Runs the program in a process group of its own, with descriptor 3 as a line to the runtime.
 * - SIGTERM ends what the program left behind, and spares these helpers until the output is read.
 * - The background job ends the group when the runtime goes away, however it dies.
 * - The exit code comes over the line, because a background child can keep the pipeline alive.
 * - `cat` gives the program a real pipe. Node's are sockets, on which `> /dev/stderr` fails.
 */
const supervisor = (redirect: string): string => `
trap '' TERM
(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 &
{ (trap - TERM; exec "$@") 3>&- ${redirect}; echo $? >&3; } | command -p cat`;

/** `contained` says that the launch ends its own descendants, even those that leave the process group. */
export async function startPosix(
  { argv, cwd, env }: Launch,
  { interactive, contained }: { interactive: boolean; contained: boolean },
): Promise<Child> {
  const shell = spawn('/bin/sh', ['-c', supervisor(interactive ? '' : '2>&1'), 'sh', ...argv], {
    cwd,
    env,
    detached: true,
    stdio: [interactive ? 'pipe' : 'ignore', 'pipe', 'pipe', 'pipe'],
  });
  await once(shell, 'spawn');
  const group = shell.pid as number;
  const [stdout, stderr, line] = shell.stdio.slice(1) as [Readable, Readable, Readable];
  // A program that exits without reading its input is reported by `exited`.
  shell.stdin?.on('error', () => {});
  const drained = Promise.all([stdout, stderr].map((stream) => new Promise((r) => stream.once('close', r))));
  let stop = (): void => {};
  const status = new Promise<number | null>((resolve) => {
    stop = () => resolve(null);
    line.once('data', (code) => resolve(Number(String(code))));
    line.once('close', stop).on('error', stop);
  });
  const exited = status.then(async (code) => {
    const strays = code === null && !contained ? await descendantsOf(group) : [];
    for (const pid of strays) signal(pid, 'SIGKILL');
    signal(-group, code === null ? 'SIGKILL' : 'SIGTERM');
    const giveUp = setTimeout(
      () => [stdout, stderr].forEach((stream) => stream.destroy()),
      contained ? CONTAINED_GRACE_MS : GRACE_MS,
    );
    await drained;
    clearTimeout(giveUp);
    if (code !== null) signal(-group, 'SIGKILL');
    line.destroy();
    return code;
  });
  return { stdin: shell.stdin, stdout, stderr, exited, kill: stop };
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has already ended.
  }
}

/** The members of a process group and all that they started. Empty on a system without `ps`. */
async function descendantsOf(group: number): Promise<number[]> {
  const table = await new Promise<string>((resolve) =>
    execFile('/bin/ps', ['-A', '-o', 'pid=,ppid=,pgid='], (_error, stdout) => resolve(stdout)),
  );
  const rows = table
    .split('\n')
    .map((row) => row.trim().split(/\s+/).map(Number) as [number, number, number]);
  const found = new Set(rows.filter(([, , pgid]) => pgid === group).map(([pid]) => pid));
  for (const parent of found) for (const [pid, ppid] of rows) if (ppid === parent) found.add(pid);
  return [...found];
}
