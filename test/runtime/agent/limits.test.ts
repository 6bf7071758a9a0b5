import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { startLimits } from '../../../src/runtime/agent/limits.ts';

describe("an agent's clock", () => {
  it('stands still while the agent waits for the user or the write lock', async () => {
    const budget = { max_steps: 10, tokens: 1000, wall_seconds: 0.05 };
    const limits = startLimits(budget, { max_usd: 5, spent_usd: 0, edits: 0 }, new AbortController().signal);
    await Promise.all([limits.waiting(sleep(20)), limits.waiting(sleep(150))]);
    assert.equal(limits.signal.aborted, false);
    await once(limits.signal, 'abort');
    assert.equal(limits.signal.reason.reason, 'wall_budget');
  });
});
