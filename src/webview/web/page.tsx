import './web.css';
import { render, type VNode } from 'preact';
import { createHttpClient } from '../../runtime/protocol/http-client.ts';
import type { HttpApi } from '../../runtime/protocol/routes.ts';
import type { Client } from '../../runtime/protocol/rpc.ts';
import { createMemory, MemoryContext, type Saved } from '../ui/memory.ts';

export type WebClient = Client<HttpApi>;

/** A client of the server that sent this page, which a proxy may have put under a path. */
export function connect(token?: string, tenant?: string): WebClient {
  return createHttpClient({ url: new URL('.', location.href).href.slice(0, -1), token, tenant });
}

/** Draws the page. What it remembers lasts as long as the browser's tab. */
export function mount(name: string, app: VNode): void {
  const key = `plnt/${name}/memory`;
  const saved = JSON.parse(sessionStorage.getItem(key) ?? '[]') as Saved;
  const memory = createMemory(saved, (entries) => sessionStorage.setItem(key, JSON.stringify(entries)));
  render(
    <MemoryContext.Provider value={memory}>{app}</MemoryContext.Provider>,
    document.getElementById('root') as HTMLElement,
  );
}
