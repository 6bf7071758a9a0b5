import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import type { Environment } from '../../protocol/editor.ts';
import { createLineSplitter } from '../../protocol/split-lines.ts';
import type { Child } from '../../sandbox/command.ts';
import { allowedVariables } from '../../sandbox/environment.ts';
import { startPosix } from '../../sandbox/posix.ts';
import { startWindows } from '../../sandbox/windows.ts';
import type { Resolved } from './variables.ts';

/** Besides what a command gets: what leads a server to the user's desktop, containers and settings. */
const DESKTOP = /^(HOME|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_\w+|DOCKER_(HOST|CONTEXT))$/;
const KEPT_LOG = 200_000;
const GRACE_MS = 500;

export interface StdioTransport extends Transport {
  /** How it ended, if it has, and the last of what it printed. */
  state: () => { code: number | null | undefined; log: string };
}

/** In place of the client's own, which ends only the process that it started: behind `npx` the server would live on. */
export function stdioTransport(
  { argv, cwd, env }: Resolved,
  userEnv: Environment,
  parse: (line: string) => JSONRPCMessage,
): StdioTransport {
  let starting: Promise<Child> | undefined;
  let code: number | null | undefined;
  let log = '';
  const note = (text: string): void => void (log = (log + text).slice(-KEPT_LOG));

  function receive(line: string): void {
    let message: JSONRPCMessage;
    try {
      message = parse(line);
    } catch {
      return note(`${line}\n`);
    }
    transport.onmessage?.(message);
  }

  const transport: StdioTransport = {
    state: () => ({ code, log }),
    async start() {
      const desktop = Object.fromEntries(Object.entries(userEnv).filter(([name]) => DESKTOP.test(name)));
      const launch = { argv, cwd, env: { ...allowedVariables(userEnv, true), ...desktop, ...env } };
      const child = await (starting =
        process.platform === 'win32'
          ? startWindows(launch, true)
          : startPosix(launch, { interactive: true, contained: false }));
      child.stderr.setEncoding('utf8').on('data', note);
      const lines = createLineSplitter();
      child.stdout.setEncoding('utf8').on('data', (chunk: string) => lines.push(chunk).forEach(receive));
      void child.exited.then((exit) => {
        code = exit;
        transport.onclose?.();
      });
    },
    async send(message) {
      (await starting)?.stdin?.write(`${JSON.stringify(message)}\n`);
    },
    async close() {
      const child = await starting?.catch(() => undefined);
      if (!child) return;
      child.stdin?.end();
      const timer = setTimeout(child.kill, GRACE_MS);
      await child.exited;
      clearTimeout(timer);
    },
  };
  return transport;
}
