/** The Linux sandbox. It starts from an empty file system, and shows only what is listed. */
import fs from 'node:fs';
import path from 'node:path';
import type { Command, Confine, Host } from './command.ts';
import { confinedEnvironment, prepareScratch } from './environment.ts';
import { isWithin, outermost, spellings } from './paths.ts';
import { holdsLogin, toolchainsOf } from './toolchains.ts';

const SYSTEM = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc', '/opt', '/sys', '/snap'],
  ...['/nix/store', '/nix/var/nix/profiles', '/run/current-system', '/gnu/store'],
  // Often a link into /run.
  '/etc/resolv.conf',
];
/** Readable by root, as whom containers often run. */
const SYSTEM_SECRETS = [
  ...['/etc/shadow', '/etc/shadow-', '/etc/gshadow', '/etc/gshadow-'],
  ...['/etc/ssh', '/etc/ssl/private', '/etc/pki/tls/private', '/etc/letsencrypt'],
];
const SYSTEM_SETTINGS = ['/etc/environment', '/etc/gitconfig', '/etc/npmrc', '/etc/pip.conf'];
const MAX_LINKS = 500;

/** The first process of the sandbox. The kernel ends all others before it reports this one's exit. */
const INIT = ['/bin/sh', '-c', '(exec "$@"); exit $?', 'sh'];

interface Mount {
  at: string;
  args: string[];
}

const readOnly = (at: string): Mount => ({ at, args: ['--ro-bind-try', at, at] });
const writable = (at: string, from = at): Mount => ({ at, args: ['--bind', from, at] });
const empty = (at: string): Mount => ({ at, args: ['--tmpfs', at] });
const blank = (at: string): Mount => ({ at, args: ['--ro-bind', '/dev/null', at] });
const link = (at: string, target: string): Mount => ({ at, args: ['--symlink', target, at] });

export function bubblewrap(bwrap: string, host: Host): Confine {
  return (command) => {
    const mounts = mountArguments(host, command);
    // The loader's path may lead into the copy, so the programs that build the sandbox must not get it.
    const { LD_LIBRARY_PATH, ...env } = confinedEnvironment(host, command, '/tmp');
    const argv = [
      ...[bwrap, '--unshare-all', '--die-with-parent', '--as-pid-1', '--cap-drop', 'ALL'],
      ...(command.network ? ['--share-net'] : []),
      ...(LD_LIBRARY_PATH ? ['--setenv', 'LD_LIBRARY_PATH', LD_LIBRARY_PATH] : []),
      ...mounts,
      ...['--chdir', command.dir, '--', ...INIT, ...command.argv],
    ];
    return { argv, cwd: '/', env };
  };
}

function mountArguments(host: Host, command: Command): string[] {
  const { tmp, cache, gitconfig } = prepareScratch(command.scratch);
  const own = [host.plntHome, ...command.hidden];
  const shown = outermost([...spellings(SYSTEM), ...toolchainsOf(host, own)]);
  const homes = spellings([host.home]).filter((dir) => dir !== '/');
  const hidden = hiddenPaths([...own, ...SYSTEM_SECRETS, ...SYSTEM_SETTINGS.filter(holdsLogin)], shown);
  const closed = hidden.filter((at) => fs.statSync(at).isDirectory());
  const mounts = [
    ...shown.map(readOnly),
    ...homes.map(empty),
    ...hidden.map((at) => (closed.includes(at) ? empty(at) : blank(at))),
    { at: '/dev', args: ['--dev', '/dev'] },
    { at: '/proc', args: ['--proc', '/proc'] },
    writable('/tmp', tmp),
    writable('/var/tmp', tmp),
    ...[gitconfig, ...command.readable].map(readOnly),
    ...[command.top, cache, ...(command.writable ?? [])].map((at) => writable(at)),
  ];
  const all = [...shelves(mounts, tmp), ...mounts, ...standIns(command, mounts, closed)];
  // A write that would vanish with the sandbox fails instead. The home stays writable for lock files and logs.
  const sealed = ['/', ...closed.filter((at) => !homes.includes(at))];
  return [
    ...all.sort((a, b) => a.at.length - b.at.length).flatMap((mount) => mount.args),
    ...sealed.flatMap((at) => ['--remount-ro', at]),
  ];
}

/** Each real path, and each other name under which a shown folder that is a link would reveal it. */
function hiddenPaths(paths: string[], shown: string[]): string[] {
  const real = paths.filter((file) => fs.existsSync(file)).map((file) => fs.realpathSync.native(file));
  const aliases = shown.flatMap((at) => {
    const target = fs.realpathSync.native(at);
    return real.filter((file) => file.startsWith(`${target}/`)).map((file) => at + file.slice(target.length));
  });
  return [...new Set([...real, ...aliases])].filter((at) => at !== '/' && at !== '/tmp');
}

/**
 * Commands own the temporary folder, and bwrap follows links on its way to a mount point.
 * So whatever is mounted there stands on an empty file system of its own.
 */
function shelves(mounts: Mount[], tmp: string): Mount[] {
  const tops = new Set(mounts.flatMap(({ at }) => /^(\/var)?\/tmp\/[^/]+/.exec(at)?.[0] ?? []));
  for (const top of tops) {
    const point = path.join(tmp, path.basename(top));
    if (fs.lstatSync(point, { throwIfNoEntry: false })?.isDirectory() === false) fs.unlinkSync(point);
  }
  return [...tops].filter((top) => !mounts.some(({ at }) => at === top)).map(empty);
}

/**
 * Fills the place of the user's folder with links into the copy. A path that was recorded elsewhere,
 * as by an editable install in a conda environment, then leads to the copy's code.
 */
function standIns({ folder, dir }: Command, mounts: Mount[], closed: string[]): Mount[] {
  if (folder === null || !closed.includes(folder)) return [];
  // A command may have put a link in the place of a `dir` that lies below `top`.
  if (fs.realpathSync.native(dir) !== dir) return [];
  const inside = mounts.filter(({ at }) => isWithin(folder, at));
  return fs
    .readdirSync(dir)
    .slice(0, MAX_LINKS)
    .map((name) => link(path.join(folder, name), path.join(dir, name)))
    .filter((each) => !inside.some(({ at }) => `${at}/`.startsWith(`${each.at}/`)));
}
