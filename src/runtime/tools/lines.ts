/** How tools show a file's text to a model. */

const MAX_EXCERPT_LINE = 300;

export function linesOf(text: string): string[] {
  const lines = text.split('\n');
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

export const numbered = (number: number, line: string): string => `${number}\t${line}`;

/** Numbered lines from index `start` up to `end`, with long ones cut. */
export function excerpt(lines: string[], start: number, end: number): string {
  const cut = (line: string): string =>
    line.length > MAX_EXCERPT_LINE ? `${line.slice(0, MAX_EXCERPT_LINE)} […]` : line;
  const first = Math.max(0, start);
  return lines
    .slice(first, end)
    .map((line, index) => numbered(first + index + 1, cut(line)))
    .join('\n');
}

/** The line, counted from 1, of each of the rising `offsets`. */
export function lineNumbers(text: string, offsets: number[]): number[] {
  let line = 1;
  let next = text.indexOf('\n');
  return offsets.map((offset) => {
    for (; next >= 0 && next < offset; next = text.indexOf('\n', next + 1)) line++;
    return line;
  });
}
