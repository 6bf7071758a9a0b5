/** Finds the sandbox that works on this machine, if any does. */
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Environment } from '../protocol/editor.ts';
import { messageOf } from '../protocol/errors.ts';
import { bubblewrap } from './bubblewrap.ts';
import type { Child, Command, Confine, Host } from './command.ts';
import { plainEnvironment, prepareScratch } from './environment.ts';
import { entriesOf } from './paths.ts';
import { startPosix } from './posix.ts';
import { collect } from './run.ts';
import { startWindows } from './windows.ts';

export interface Runner {
  problem: string | null;
  spawn: (command: Command) => Promise<Child>;
}

export async function chooseRunner({
  env,
  plntHome,
}: {
  env: Environment;
  plntHome: string;
}): Promise<Runner> {
  const host = { env, plntHome, home: path.resolve(env.HOME || os.homedir()) };
  const linux = process.platform === 'linux';
  let problem = linux
    ? 'bwrap is not on PATH. Install the bubblewrap package, then restart plnt.'
    : 'plnt has no sandbox for this system. It has one under WSL and in a dev container.';
  for (const confine of await candidates(host)) {
    const spawn = async (command: Command): Promise<Child> =>
      startPosix(confine(command), { interactive: command.interactive ?? false, contained: linux });
    const failure = await selfCheck(spawn).catch(messageOf);
    if (failure === null) return { problem: null, spawn };
    problem = `The sandbox failed its self-check: ${failure}`;
    if (linux) problem += ' bwrap needs user namespaces, which a container or AppArmor may forbid.';
  }
  return { problem, spawn: (command) => spawnUnconfined(host, command) };
}

async function candidates(host: Host): Promise<Confine[]> {
  if (process.platform === 'darwin') return [(await import('./seatbelt.ts')).seatbelt(host)];
  if (process.platform !== 'linux') return [];
  // Each is tried: AppArmor may let the system's bwrap work and no other.
  return entriesOf(host.env.PATH)
    .map((dir) => path.join(dir, 'bwrap'))
    .filter((file) => fs.existsSync(file))
    .map((file) => bubblewrap(file, host));
}

/** Null when a command can write in its own folder and can't in one that it may only read. */
async function selfCheck(spawn: Runner['spawn']): Promise<string | null> {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'plnt-check-')));
  try {
    const dir = path.join(root, 'inside');
    const outside = path.join(root, 'outside');
    for (const each of [dir, outside]) fs.mkdirSync(each);
    const argv = ['/bin/sh', '-c', 'echo > "$0/mark"; echo > mark', outside];
    const child = await spawn({
      argv,
      dir,
      top: dir,
      scratch: root,
      folder: null,
      hidden: [],
      readable: [outside],
    });
    const { code, head } = await collect(child, { timeoutMs: 20_000, keep: 500 });
    if (fs.existsSync(path.join(outside, 'mark'))) return 'a command could write outside its folder.';
    if (code === 0 && fs.existsSync(path.join(dir, 'mark'))) return null;
    return `${head.trim().replace(/\.$/, '') || 'a command did not run'}.`;
  } finally {
    fs.rmSync(root, { recursive: true, force: true });
  }
}

async function spawnUnconfined(host: Host, command: Command): Promise<Child> {
  prepareScratch(command.scratch);
  const launch = { argv: command.argv, cwd: command.dir, env: plainEnvironment(host, command) };
  const interactive = command.interactive ?? false;
  return process.platform === 'win32'
    ? startWindows(launch, interactive)
    : startPosix(launch, { interactive, contained: false });
}
