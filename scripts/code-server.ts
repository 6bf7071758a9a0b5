import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { codeServer } from './toolchain.mjs';

/** A window with no welcome page, no built-in chat and no calls to the network. */
const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.enableExperiments': false,
  'workbench.tips.enabled': false,
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'remote.autoForwardPorts': false,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'typescript.disableAutomaticTypeAcquisition': true,
};

export interface CodeServerOptions {
  /** Holds the editor's settings, state and extensions. */
  profile: string;
  env: NodeJS.ProcessEnv;
  vsix?: string;
  /** Null lets anyone on this machine in, which only a test should do. */
  password: string | null;
  port?: number;
  askForTrust?: boolean;
}

export interface CodeServer {
  url: string;
  /** Resolves when the server has exited, for any reason. */
  exited: Promise<unknown>;
  /** Ends the server with everything that it started. */
  stop: () => Promise<void>;
}

const settingsFile = (profile: string): string => path.join(profile, 'data/User/settings.json');

export function writeSettings(profile: string, settings: Record<string, unknown>): void {
  fs.mkdirSync(path.dirname(settingsFile(profile)), { recursive: true });
  fs.writeFileSync(settingsFile(profile), JSON.stringify({ ...QUIET_SETTINGS, ...settings }, null, 2));
}

/** The flags that keep VS Code, in any form, away from the user's own settings and extensions. */
export const profileFlags = (profile: string): string[] => [
  `--user-data-dir=${path.join(profile, 'data')}`,
  `--extensions-dir=${path.join(profile, 'extensions')}`,
];

/** Exits in order, so that the `exit` listeners end the server, which is in a process group of its own. */
function exitOn(signal: NodeJS.Signals): void {
  process.exit(128 + os.constants.signals[signal]);
}

/** Starts real VS Code, served to a browser on loopback. */
export async function startCodeServer(options: CodeServerOptions): Promise<CodeServer> {
  const { profile, vsix, password, port = 0, askForTrust } = options;
  const config = path.join(profile, 'code-server.yaml');
  const auth = password === null ? { auth: 'none' } : { auth: 'password', password };
  fs.mkdirSync(profile, { recursive: true });
  fs.writeFileSync(config, JSON.stringify({ ...auth, 'bind-addr': `127.0.0.1:${port}` }), { mode: 0o600 });

  const [program, ...args] = [...codeServer(), `--config=${config}`, ...profileFlags(profile)];
  const env = { ...options.env, EXTENSIONS_GALLERY: '{}', XDG_DATA_HOME: path.join(profile, 'xdg') };
  if (vsix) await promisify(execFile)(program, [...args, '--install-extension', vsix, '--force'], { env });

  args.push('--disable-telemetry', '--disable-update-check', '--disable-getting-started-override');
  args.push('--disable-proxy', '--ignore-last-opened');
  if (!askForTrust) args.push('--disable-workspace-trust');
  const child = spawn(program, args, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(child, 'exit');
  const kill = (): void => {
    process.off('exit', kill);
    try {
      process.kill(-child.pid!, 'SIGKILL');
    } catch {
      // The whole group has already ended.
    }
  };
  process.on('exit', kill);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.off(signal, exitOn).on(signal, exitOn);

  const url = await new Promise<string>((resolve, reject) => {
    let log = '';
    const read = (chunk: Buffer): void => {
      log = (log + chunk.toString()).slice(-4000);
      const address = /HTTP server listening on (http:\S+)\s/.exec(log)?.[1];
      if (address) resolve(address);
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    exited.then(() => reject(new Error(`code-server ended before it listened:\n${log}`)), reject);
  });
  const stop = async (): Promise<void> => {
    kill();
    await exited;
  };
  return { url, exited, stop };
}
