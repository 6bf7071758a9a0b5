import { PlntError } from '../../protocol/errors.ts';
import type { Route } from '../../protocol/routes.ts';

/** The requests that last, and how many of each one tenant or playground session may have open. */
const LIMITS: Partial<Record<Route['name'], [most: number, what: string]>> = {
  stream: [500, 'streams of a tenant'],
  playground_stream: [5, 'streams of a playground session'],
  check: [4, 'checks of a tenant'],
  model_health: [4, 'health checks of a tenant'],
};

/** Does `work`, unless `holder` has as many requests to the route open as it may. */
export type AtOnceLimit = <T>(route: Route, holder: string, work: () => Promise<T>) => Promise<T>;

export function createAtOnceLimit(): AtOnceLimit {
  const counts = new Map<string, number>();
  return async ({ name }, holder, work) => {
    const [most = Infinity, what] = LIMITS[name] ?? [];
    const key = `${name} ${holder}`;
    const open = counts.get(key) ?? 0;
    if (open >= most)
      throw new PlntError(
        'limit',
        `At most ${most} ${what} may be open at once.`,
        'Close one, or wait for it to end.',
      );
    counts.set(key, open + 1);
    try {
      return await work();
    } finally {
      const left = (counts.get(key) ?? 1) - 1;
      if (left) counts.set(key, left);
      else counts.delete(key);
    }
  };
}
