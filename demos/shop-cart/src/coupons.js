/** A coupon is `{ percent }` or `{ cents }`, with an optional `lastDay` such as "2030-06-30". */
export function isValid(coupon, now) {
  return !coupon.lastDay || now <= new Date(coupon.lastDay);
}

export function discount(coupon, subtotal) {
  if (coupon.percent) return Math.round((subtotal * coupon.percent) / 100);
  return Math.min(coupon.cents, subtotal);
}
