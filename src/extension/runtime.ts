import { type ChildProcess, fork } from 'node:child_process';
import { createInterface } from 'node:readline';
import * as vscode from 'vscode';
import type { EditorApi, Environment } from '../runtime/protocol/editor.ts';
import { PlntError } from '../runtime/protocol/errors.ts';
import type { RuntimeApi } from '../runtime/protocol/operations.ts';
import { type Client, createPeer, type Message, type Peer } from '../runtime/protocol/rpc.ts';

const MAX_DEATHS = 4;
const DEATH_WINDOW_MS = 60_000;
const EXIT_GRACE_MS = 3000;
const STARTERS: (keyof RuntimeApi)[] = ['send_message', 'retry', 'play_demo'];

export interface StartedRun {
  session_id: string;
  seq: number;
}

export interface Runtime extends vscode.Disposable {
  /** Starts the process if need be. */
  call: Client<RuntimeApi>;
  /** Starts the process and opens the home, ahead of a message that is likely to come. */
  warmUp: () => void;
  restart: () => Promise<void>;
  pid: () => number | undefined;
  /** Open calls have failed, streams among them, and a new process is ready for calls. */
  onDidRestart: vscode.Event<void>;
  /** A call from this window has started a run. `seq` is that of the run's first event. */
  onDidStartRun: vscode.Event<StartedRun>;
  onDidDeleteSession: vscode.Event<string>;
  /** The process died too often to be restarted. */
  onDidGiveUp: vscode.Event<PlntError>;
}

interface Options {
  extensionPath: string;
  environment: Environment;
  editor: Client<EditorApi>;
  log: vscode.LogOutputChannel;
}

interface Child {
  process: ChildProcess;
  peer: Peer<RuntimeApi>;
  ended: Promise<void>;
}

export function createRuntime({ extensionPath, environment, editor, log }: Options): Runtime {
  const restarted = new vscode.EventEmitter<void>();
  const gaveUp = new vscode.EventEmitter<PlntError>();
  const started = new vscode.EventEmitter<StartedRun>();
  const deleted = new vscode.EventEmitter<string>();
  let child: Child | undefined;
  let deaths: { at: number; error: PlntError }[] = [];

  /** The last death, while there have been too many to try again. */
  function refusal(): PlntError | undefined {
    deaths = deaths.filter(({ at }) => Date.now() - at < DEATH_WINDOW_MS);
    return deaths.length >= MAX_DEATHS ? deaths.at(-1)?.error : undefined;
  }

  function start(): Child {
    const process = fork(`${extensionPath}/dist/runtime.js`, {
      cwd: extensionPath,
      env: { ...environment, ELECTRON_RUN_AS_NODE: '1' },
      execArgv: [],
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    log.info(`Started the runtime (process ${process.pid}).`);
    // A send fails only when the process has gone, which `close` reports.
    const peer = createPeer<RuntimeApi, EditorApi>((message) => process.send(message, () => {}), editor);
    process.on('message', (message) => peer.receive(message as Message));
    if (process.stderr) createInterface(process.stderr).on('line', (line) => log.warn(line));
    const ended = new Promise<string>((resolve) => {
      process.on('error', (error) => resolve(error.message));
      process.on('exit', (code, signal) => resolve(signal ?? `exit code ${code}`));
    }).then((cause) => {
      const error = new PlntError(
        'unavailable',
        `plnt's runtime stopped (${cause}).`,
        'Your sessions and changes are kept. "plnt: show log" tells why, and "plnt: restart the runtime" tries again.',
      );
      peer.close(error);
      if (child?.process === process) died(error);
    });
    return { process, peer, ended };
  }

  function died(error: PlntError): void {
    log.error(error.message);
    child = undefined;
    deaths.push({ at: Date.now(), error });
    if (refusal()) return gaveUp.fire(error);
    child = start();
    restarted.fire();
  }

  /** The runtime ends its runs and commands when the channel closes. */
  async function stop(): Promise<void> {
    if (!child) return;
    const { process, ended } = child;
    child = undefined;
    if (process.connected) process.disconnect();
    const timer = setTimeout(() => process.kill('SIGKILL'), EXIT_GRACE_MS);
    await ended;
    clearTimeout(timer);
  }

  const runtime: Runtime = {
    call: async (name, input, options) => {
      const error = child ? undefined : refusal();
      if (error) throw error;
      const output = await (child ??= start()).peer.call(name, input, options);
      if (STARTERS.includes(name)) {
        const { session_id, seq = 1 } = { ...input, ...output } as { session_id: string; seq?: number };
        started.fire({ session_id, seq });
      }
      if (name === 'delete_session') deleted.fire((input as { session_id: string }).session_id);
      return output;
    },
    // Whatever fails here fails that message too, and is reported then.
    warmUp: () => void (child ?? runtime.call('list_installs', {}).catch(() => {})),
    restart: async () => {
      await stop();
      deaths = [];
      child ??= start();
      restarted.fire();
    },
    pid: () => child?.process.pid,
    onDidRestart: restarted.event,
    onDidStartRun: started.event,
    onDidDeleteSession: deleted.event,
    onDidGiveUp: gaveUp.event,
    dispose: () => void stop(),
  };
  return runtime;
}
