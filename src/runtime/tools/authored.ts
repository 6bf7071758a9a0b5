/** Reading the files that people write to set agents up. */
import fs from 'node:fs';
import path from 'node:path';
import {
  findNodeAtLocation,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
  visit,
} from 'jsonc-parser';
import type { BundleError } from '../protocol/bundles.ts';
import { explain, PlntError } from '../protocol/errors.ts';
import { isWithin } from '../sandbox/paths.ts';

const MAX_BYTES = 2 ** 20;
const MAX_DEPTH = 100;

/** A file, perhaps with its line. */
export type Place = string | { file: string; line?: number };

class FileError extends PlntError {
  readonly place: Exclude<Place, string>;

  constructor(place: Exclude<Place, string>, problem: string, hint?: string) {
    super(
      'invalid',
      `${place.file}${place.line ? `:${place.line}` : ''}: ${problem.replace(/\.$/, '')}.`,
      hint,
    );
    this.place = place;
  }
}

export function fileError(place: Place, problem: string, hint: string): PlntError {
  return new FileError(typeof place === 'string' ? { file: place } : place, problem, hint);
}

/** Why what lies at `path` did not load. */
export function faultAt(path: string, error: unknown): BundleError {
  return { path, error: explain(error), ...(error instanceof FileError && error.place) };
}

/** Notes a failure in `errors` and goes on, so that one broken thing hides no other. */
export function attempt(errors: BundleError[], path: string, read: () => void): void {
  try {
    read();
  } catch (error) {
    errors.push(faultAt(path, error));
  }
}

/** With LF line endings and no BOM. `file` is only for error messages. */
export function decode(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw fileError(file, 'it is not UTF-8 text', 'Save it as UTF-8.');
  }
}

/** A project's file may be a link, but only to a file of its own type in the project, which is `within`. */
export function readAuthored(file: string, within?: string): string {
  const real = fs.realpathSync.native(file);
  const type = (name: string): string => path.extname(name).toLowerCase();
  if (within !== undefined) refuseOutside(file, within);
  if (within !== undefined && type(real) !== type(file))
    throw fileError(file, 'it links to another type of file', 'Put the file itself there.');
  const stat = fs.statSync(real);
  if (!stat.isFile() || stat.size > MAX_BYTES)
    throw fileError(file, 'it is no file of at most 1 MB', 'Shorten or remove it.');
  return decode(fs.readFileSync(real), file);
}

export function refuseOutside(file: string, dir: string): void {
  if (isWithin(fs.realpathSync.native(dir), fs.realpathSync.native(file))) return;
  throw fileError(file, `it links to a place outside ${dir}`, 'Put the file itself there.');
}

/** Sorted, and empty for what is no folder. */
export function namesIn(dir: string): string[] {
  return fs.existsSync(dir) && fs.statSync(dir).isDirectory() ? fs.readdirSync(dir).sort() : [];
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

/** Whatever walks the value later recurses. */
function refuseDeepNesting(text: string, file: string): void {
  let depth = 0;
  const enter = (_offset: number, _length: number, line: number): void => {
    if (++depth > MAX_DEPTH)
      throw fileError({ file, line: line + 1 }, 'it is nested too deeply', `Keep to ${MAX_DEPTH} levels.`);
  };
  const leave = (): void => void depth--;
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });
}

/** JSON as editors take it, with comments and trailing commas. Undefined if there is nothing but comments. */
export function parseJson(text: string, file: string): unknown {
  refuseDeepNesting(text, file);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (!errors[0]) return value;
  const problem = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&');
  throw fileError(
    { file, line: lineAt(text, errors[0].offset) },
    `it is not valid JSON (${problem.toLowerCase()})`,
    'Check the commas, quotes and brackets there. In a text, write \\ as \\\\.',
  );
}

/** The line of the value at `steps`, or else of the nearest one round it. */
export function jsonLineOf(text: string, steps: readonly PropertyKey[]): number | undefined {
  let node = parseTree(text, [], { allowTrailingComma: true });
  for (const step of steps) {
    const inner = node && findNodeAtLocation(node, [node.type === 'array' ? Number(step) : String(step)]);
    if (!inner) break;
    node = inner;
  }
  return node && lineAt(text, node.offset);
}
