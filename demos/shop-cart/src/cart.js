import { discount, isValid } from './coupons.js';

const SHIPPING = 499;
const FREE_SHIPPING_FROM = 5000;

export class Cart {
  #lines = new Map();
  #coupon;

  add(product, quantity = 1) {
    const line = this.#lines.get(product.sku) ?? { product, quantity: 0 };
    line.quantity += quantity;
    this.#lines.set(product.sku, line);
  }

  /** Changes a line. A quantity of 0 removes it. */
  update(sku, { quantity, note }) {
    const line = this.#lines.get(sku);
    if (!line) throw new Error(`not in the cart: ${sku}`);
    line.quantity = quantity || line.quantity;
    line.note = note ?? line.note;
    if (line.quantity === 0) this.#lines.delete(sku);
  }

  useCoupon(coupon, now = new Date()) {
    if (!isValid(coupon, now)) throw new Error('this coupon has expired');
    this.#coupon = coupon;
  }

  totals(taxRate = 0) {
    let subtotal = 0;
    for (const { product, quantity } of this.#lines.values()) subtotal += product.cents * quantity;
    const saved = this.#coupon ? discount(this.#coupon, subtotal) : 0;
    const shipping = subtotal === 0 || subtotal >= FREE_SHIPPING_FROM ? 0 : SHIPPING;
    const tax = Math.round((subtotal - saved) * taxRate);
    return { subtotal, saved, shipping, tax, total: subtotal - saved + shipping + tax };
  }
}
