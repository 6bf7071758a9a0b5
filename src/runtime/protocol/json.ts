/** JSON that someone else wrote. Parsing takes any depth, but whatever walks a very deep value runs out of stack. */

const MAX_DEPTH = 64;
export const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep`;

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isTooDeep(value: unknown, levels = MAX_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isTooDeep(inner, levels - 1));
}

/** The value, or if it is too deep a stand-in that is only just so: safe to serialise, and still refused later. */
export function serialisable(value: unknown): unknown {
  if (!isTooDeep(value)) return value;
  return Array.from({ length: MAX_DEPTH }).reduce((inner) => ({ inner }), {});
}
