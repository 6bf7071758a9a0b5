/** The macOS sandbox. Only the library's profile writer is used: its manager would start proxy servers. */
import { wrapCommandWithSandboxMacOS } from '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js';
import type { Confine, Host } from './command.ts';
import { confinedEnvironment, prepareScratch } from './environment.ts';
import { spellings } from './paths.ts';
import { toolchainsOf } from './toolchains.ts';

const PRIVATE = ['/Users', '/Volumes', '/private/tmp', '/private/var/root'];
const DEVICES = ['/dev/null', '/dev/stdout', '/dev/stderr', '/dev/fd', '/dev/dtracehelper'];

const quote = (words: string[]): string =>
  words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');

export function seatbelt(host: Host): Confine {
  return (command) => {
    const { tmp, cache, gitconfig } = prepareScratch(command.scratch);
    const hidden = [host.plntHome, ...command.hidden];
    const writable = spellings([command.top, tmp, cache, ...(command.writable ?? [])]);
    const readable = [...toolchainsOf(host, hidden), ...spellings([gitconfig, ...command.readable])];
    const { PATH = '', ...env } = confinedEnvironment(host, command, tmp);
    const line = wrapCommandWithSandboxMacOS({
      // The library sets a TMPDIR of its own.
      command: `export ${quote([`PATH=${PATH}`, `TMPDIR=${tmp}`])}; exec ${quote(command.argv)}`,
      binShell: '/bin/sh',
      readConfig: {
        denyOnly: [],
        literalDenyOnly: [...PRIVATE, host.home, ...hidden],
        literalAllowWithinDeny: [...readable, ...writable],
      },
      writeConfig: { allowOnly: DEVICES, literalAllowOnly: writable, denyWithinAllow: [] },
      needsNetworkRestriction: !command.network,
      // Go checks certificates through a system service.
      enableWeakerNetworkIsolation: command.network,
      allowLocalBinding: true,
      allowUnixSockets: writable,
      allowGitConfig: true,
      allowPty: true,
    });
    // PATH may lead into the copy, so it is set only inside the sandbox.
    return { argv: ['/bin/sh', '-c', line], cwd: command.dir, env: { ...env, PATH: '/usr/bin:/bin' } };
  };
}
