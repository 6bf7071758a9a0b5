import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Cart } from '../src/cart.js';
import { formatPrice, parsePrice, split } from '../src/money.js';

const mug = { sku: 'mug', cents: 1250 };

test('a small order pays shipping and tax', () => {
  const cart = new Cart();
  cart.add(mug, 2);
  assert.deepEqual(cart.totals(0.1), { subtotal: 2500, saved: 0, shipping: 499, tax: 250, total: 3249 });
});

test('a coupon takes its percentage off', () => {
  const cart = new Cart();
  cart.add(mug, 8);
  cart.useCoupon({ percent: 10 });
  assert.equal(cart.totals().total, 9000);
});

test('a price survives parsing and formatting', () => {
  assert.equal(formatPrice(parsePrice('$12.50')), '$12.50');
});

test('a bill is split evenly', () => {
  assert.deepEqual(split(3000, 3), [1000, 1000, 1000]);
});
