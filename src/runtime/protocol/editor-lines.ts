/** An editor also ends a line at a lone carriage return. Hunks, like git, do not. */
import type { LineRange, Sides } from './changes.ts';

/** Each line keeps its ending. */
export const editorLines = (text: string | null): string[] =>
  text?.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];

function renumbering(text: string | null): (range: LineRange) => LineRange {
  if (!text || !/\r(?!\n)/.test(text)) return (range) => range;
  const lines = editorLines(text);
  const starts = [0, ...lines.flatMap((line, index) => (line.endsWith('\n') ? [index + 1] : []))];
  return ({ start, end }) => ({ start: starts[start] ?? lines.length, end: starts[end] ?? lines.length });
}

/** The same sides, with each hunk's place counted in an editor's lines. */
export function inEditorLines(sides: Sides): Sides {
  const [before, after] = [renumbering(sides.before), renumbering(sides.after)];
  const places = sides.places.map((place) => ({
    ...place,
    before: before(place.before),
    after: after(place.after),
  }));
  return { ...sides, places };
}
