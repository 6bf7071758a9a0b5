import { type Agent, globalAgent } from 'node:https';

export { request } from 'node:https';

const proxies = new Map<string, Agent>();

/** Keeps connections alive, directly or through a proxy. */
export async function agentFor(proxy: string | undefined): Promise<Agent> {
  if (!proxy) return globalAgent;
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  const agent = proxies.get(proxy) ?? new HttpsProxyAgent(proxy, { keepAlive: true });
  proxies.set(proxy, agent);
  return agent;
}
