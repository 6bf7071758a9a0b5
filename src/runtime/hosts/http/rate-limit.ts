import type { IncomingMessage } from 'node:http';

/** Counts a use by `who` and returns 0, or returns the seconds until one is allowed. */
export type RateLimit = (who: string, now?: number) => number;

export function createRateLimit(uses: number, seconds: number): RateLimit {
  /** In the order of last use, so that those which have run out are at the front. */
  const times = new Map<string, number[]>();
  return (who, now = Date.now() / 1000) => {
    for (const [other, used] of times) {
      if ((used.at(-1) ?? 0) > now - seconds) break;
      times.delete(other);
    }
    const recent = times.get(who)?.filter((time) => time > now - seconds) ?? [];
    if (recent.length >= uses) return Math.ceil((recent[0] ?? now) + seconds - now);
    times.delete(who);
    times.set(who, [...recent, now]);
    return 0;
  };
}

/** Who a request counts against. Behind a proxy that is the address which the proxy itself added. */
export function addressOf({ headers, socket }: IncomingMessage, trustProxy: boolean): string {
  const forwarded = trustProxy ? headers['x-forwarded-for']?.toString().split(',').at(-1)?.trim() : undefined;
  return networkOf(forwarded || (socket.remoteAddress ?? ''));
}

/** One visitor has a whole /64 of IPv6 addresses. */
export function networkOf(address: string): string {
  const v4 = /\d+(\.\d+){3}/.exec(address)?.[0];
  if (v4) return v4;
  const [head = [], tail = []] = address.split('::').map((part) => part.split(':').filter(Boolean));
  const groups = [...head, ...Array<string>(Math.max(0, 8 - head.length - tail.length)).fill('0'), ...tail];
  return groups
    .slice(0, 4)
    .map((group) => parseInt(group, 16).toString(16))
    .join(':');
}
