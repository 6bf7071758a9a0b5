export interface LineSplitter {
  /** The lines that this piece completes, without their `\n`. */
  push: (piece: string) => string[];
  /** What has come since the last line's end. */
  rest: () => string;
}

/** For lines of JSON. From Node 24 on, `readline` also ends a line at U+2028, which JSON strings hold as it is. */
export function createLineSplitter(): LineSplitter {
  let rest = '';
  return {
    push(piece) {
      const lines = piece.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? '';
      return lines;
    },
    rest: () => rest,
  };
}
