/** "19.99" or "$19.99" as cents. */
export function parsePrice(text) {
  const match = /^\$?(\d+(?:\.\d{1,2})?)$/.exec(text.trim());
  if (!match) throw new Error(`not a price: ${text}`);
  return Math.trunc(Number(match[1]) * 100);
}

export function formatPrice(cents) {
  return `$${(cents / 100).toFixed(2)}`;
}

/** What each of `people` pays. */
export function split(cents, people) {
  return Array.from({ length: people }, () => Math.round(cents / people));
}
