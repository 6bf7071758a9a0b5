/** The editor's runtime: a child process that serves the operations over its IPC channel. */
import type { EditorApi } from '../../protocol/editor.ts';
import type { RuntimeApi } from '../../protocol/operations.ts';
import { type Client, createPeer, type Message } from '../../protocol/rpc.ts';
import { createService, LOCAL } from '../../service/service.ts';
import { placesOf } from '../places.ts';

/** How long runs get to record their end once the editor has gone. */
const GRACE_MS = 3000;

// The editor sets this to start us. Our children must not inherit it.
delete process.env.ELECTRON_RUN_AS_NODE;

const call: Client<RuntimeApi> = (name, input, options) => service.dispatch(LOCAL, name, input, options);
const peer = createPeer<EditorApi, RuntimeApi>((message) => process.send?.(message, () => {}), call);
const service = createService({
  ...placesOf(process.env),
  editor: peer.call,
  canAsk: true,
  dynamicRoles: true,
  log: (error) => console.error(error),
});

function leave(): void {
  peer.close(new Error('The editor has gone.'));
  setTimeout(() => process.exit(1), GRACE_MS);
  void service.close('crash').finally(() => process.exit(0));
}

process.on('message', (message) => peer.receive(message as Message));
process.once('disconnect', leave);
process.once('SIGTERM', leave);
// The pipe to the editor's log closes with the editor.
process.stderr.on('error', () => {});
