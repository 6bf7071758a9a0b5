export interface FileRef {
  path: string;
  line?: number;
}

const MAX_LENGTH = 400;
const REF = /^((?:[A-Za-z]:[\\/])?[\p{L}\p{M}\p{N}_.@+$~()[\]/\\-]+)(?:(?::|#L)(\d+)(?:[-–:]L?\d+)?)?$/u;
const FILE_NAME = /(?:\.[A-Za-z]\w*|(?:^|[\\/])[A-Z][a-z]+file)$/;
const HOST_NAME = /^[^\\/]*\.(?:com|org|net|io|dev|ai|local|internal)(?:\/|$)/;
/** A word of prose, less the punctuation round it. Without the bound, a long run of punctuation takes seconds. */
const WORD = /([^\s"'“”‘’`()[\]{}<>,;*](?:[^\s"'“”‘’`()<>,;*\p{L}\p{N}]{0,30}[\p{L}\p{N}]+)*)/u;

/** Reads `path`, `path:12`, `path:12-20`, `path:12:5` or `path#L12`. Null for anything that names no file. */
export function parseRef(text: string): FileRef | null {
  const [, path, line] = (text.length <= MAX_LENGTH && REF.exec(text)) || [];
  if (!path || !FILE_NAME.test(path) || HOST_NAME.test(path) || path.startsWith('//')) return null;
  return line ? { path, line: Number(line) } : { path };
}

/** Cuts text into plain pieces and the `path:line` references between them. */
export function splitRefs(text: string): (string | (FileRef & { text: string }))[] {
  if (!/(?::|#L)\d/.test(text)) return [text];
  const pieces: ReturnType<typeof splitRefs> = [];
  let plain = '';
  for (const word of text.split(WORD)) {
    // In a search hit, the line's own text follows the number.
    const head = word.replace(/(?<=:\d{1,9}):\D[^]*/, '');
    const ref = parseRef(head);
    if (ref?.line === undefined) plain += word;
    else {
      pieces.push(plain, { ...ref, text: head });
      plain = word.slice(head.length);
    }
  }
  return [...pieces, plain].filter(Boolean);
}

/** Models shorten `app/store.py` to `store.py`. The one known file that ends so is meant. */
export function resolvePath(path: string, known: readonly string[]): string {
  if (known.includes(path)) return path;
  const [match, rival] = known.filter((file) => file.endsWith(`/${path}`));
  return match !== undefined && rival === undefined ? match : path;
}
