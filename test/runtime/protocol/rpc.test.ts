import assert from 'node:assert/strict';
import { once } from 'node:events';
import { PlntError } from '../../../src/runtime/protocol/errors.ts';
import { clientOf, createPeer } from '../../../src/runtime/protocol/rpc.ts';

function link(handlers) {
  const carry = (to) => (message) => setImmediate(() => to().receive(JSON.parse(JSON.stringify(message))));
  const near = createPeer(
    carry(() => far),
    clientOf({ name: () => 'near' }),
  );
  const far = createPeer(
    carry(() => near),
    clientOf(handlers),
  );
  return { near, far };
}

describe('the two-way link', () => {
  it('carries calls in both directions at once', async () => {
    const { near, far } = link({ greet: async ({ word }) => `${word} ${await far.call('name', {})}` });
    assert.equal(await near.call('greet', { word: 'hello' }), 'hello near');
  });

  it('streams items until the caller aborts', async () => {
    const { near } = link({
      watch: (_input, { signal, onItem }) => (onItem(1), onItem(2), once(signal, 'abort').then(() => 'over')),
    });
    const leave = new AbortController();
    const items = [];
    const output = await near.call(
      'watch',
      {},
      { signal: leave.signal, onItem: (item) => items.push(item) === 2 && leave.abort() },
    );
    assert.deepEqual([items, output], [[1, 2], 'over']);
  });

  it("keeps an error's code and hint, and serves only its own names", async () => {
    const { near } = link({ fail: () => Promise.reject(new PlntError('conflict', 'Busy.', 'Wait.')) });
    await assert.rejects(near.call('fail', {}), { code: 'conflict', message: 'Busy.', hint: 'Wait.' });
    await assert.rejects(near.call('constructor', {}), { code: 'not_found' });
  });

  it('fails open and later calls once it is closed', async () => {
    const { near } = link({ hang: () => new Promise(() => {}) });
    const open = near.call('hang', {});
    near.close(new Error('Gone.'));
    await assert.rejects(open, /Gone/);
    await assert.rejects(near.call('hang', {}), /Gone/);
  });
});
