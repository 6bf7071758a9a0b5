import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { bestMatches, candidateOf, marksIn } from '../../../src/extension/context/fuzzy.ts';

const find = (texts, query, limit = 10) =>
  bestMatches(
    texts.map((text) => ({ ...candidateOf(text), text })),
    query,
    limit,
  ).map(({ text }) => text);

describe('fuzzy matching', () => {
  it('puts the name before the folders, and a whole match before a scattered one', () => {
    const ranked = [
      'deep/down/store.py',
      'stores.py',
      'test_store.py',
      'set_more.py',
      'store/a.py',
      'st/ore.py',
    ];
    assert.deepEqual(find([...ranked, 'other.py'].reverse(), 'store'), ranked);
  });

  it('takes any letter case, and either slash', () => {
    for (const query of ['src/App', 'SRC\\app'])
      assert.deepEqual(find(['lib/app.ts', 'Src/App.ts'], query), ['Src/App.ts']);
  });

  it('finds exactly what holds the letters in order, and a limit keeps the best', () => {
    const word = (maxLength) => fc.string({ unit: fc.constantFrom(...'ab/.'), minLength: 1, maxLength });
    const property = fc.property(fc.array(word(8), { maxLength: 30 }), word(3), (texts, query) => {
      const pattern = new RegExp([...query].map((character) => `[${character}]`).join('.*'));
      const all = find(texts, query, 99);
      assert.deepEqual(all.toSorted(), texts.filter((text) => pattern.test(text)).sort());
      assert.deepEqual(find(texts, query, 3), all.slice(0, 3));
    });
    fc.assert(property, { seed: 5 });
  });

  it('marks the letters that matched in the name', () => {
    assert.deepEqual(marksIn('test_store.py', 'app/sto'), [5, 6, 7]);
    assert.deepEqual(marksIn('Cart.js', 'ctj'), [0, 3, 5]);
    assert.deepEqual(marksIn('a.py', 'store'), []);
  });
});
