import { render, type VNode } from 'preact';
import { type Api, type Client, clientOf, createPeer, type Message } from '../runtime/protocol/rpc.ts';
import { createMemory, MemoryContext, type Saved } from './ui/memory.ts';

declare function acquireVsCodeApi(): {
  postMessage: (message: Message) => void;
  getState: () => Saved | undefined;
  setState: (state: Saved) => void;
};

/** Draws a page of the editor, linked to what the extension's `attachWebview` serves. */
export function mount<T extends Api<T>>(draw: (client: Client<T>) => VNode): void {
  const vscode = acquireVsCodeApi();
  const peer = createPeer<T, Record<never, never>>((message) => vscode.postMessage(message), clientOf({}));
  addEventListener('message', (event: MessageEvent<Message>) => peer.receive(event.data));
  render(
    <MemoryContext.Provider value={createMemory(vscode.getState(), (state) => vscode.setState(state))}>
      {draw(peer.call)}
    </MemoryContext.Provider>,
    document.getElementById('root') as HTMLElement,
  );
}
