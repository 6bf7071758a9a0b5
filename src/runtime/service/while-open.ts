import { PlntError } from '../protocol/errors.ts';
import type { Tenant } from './tenant.ts';

/**
 * For a call that waits on another program or server. A shutdown, and a tenant's deletion, wait for every call,
 * so `work` gets a signal that aborts with them as well as with the caller's.
 */
export async function whileOpen<T>(
  { closed }: Tenant,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  try {
    return await work(signal ? AbortSignal.any([closed, signal]) : closed);
  } catch (error) {
    if (!closed.aborted) throw error;
    throw new PlntError('unavailable', 'This was stopped: plnt is shutting down, or the tenant was deleted.');
  }
}
