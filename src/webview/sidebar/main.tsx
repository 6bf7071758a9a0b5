import '../ui/ui.css';
import { render } from 'preact';
import { clientOf, createPeer, type Message } from '../../runtime/protocol/rpc.ts';
import type { SidebarApi } from '../../runtime/protocol/sidebar.ts';
import { createMemory, MemoryContext, type Saved } from '../ui/memory.ts';

import { App } from './app.tsx';
import './sidebar.css';

declare function acquireVsCodeApi(): {
  postMessage: (message: Message) => void;
  getState: () => Saved | undefined;
  setState: (state: Saved) => void;
};

const vscode = acquireVsCodeApi();
const peer = createPeer<SidebarApi, Record<never, never>>(
  (message) => vscode.postMessage(message),
  clientOf({}),
);
addEventListener('message', (event: MessageEvent<Message>) => peer.receive(event.data));

render(
  <MemoryContext.Provider value={createMemory(vscode.getState(), (state) => vscode.setState(state))}>
    <App client={peer.call} />
  </MemoryContext.Provider>,
  document.getElementById('root') as HTMLElement,
);
