import fs from 'node:fs';
import type * as z from 'zod';
import { decodeText } from '../protocol/decode.ts';
import { describeIssues, errnoOf, messageOf, PlntError } from '../protocol/errors.ts';
import { storageFault } from './faults.ts';
import { newId } from './ids.ts';

/** Undefined when there is no such file. People edit these by hand, so a fault names the file and the field. */
export function readJson<T>(file: string, schema: z.ZodType<T>): T | undefined {
  const broken = (problem: string): PlntError =>
    new PlntError('invalid', `${file}: ${problem}.`, 'Correct or remove it.');
  let json: unknown;
  try {
    json = JSON.parse(decodeText(fs.readFileSync(file)));
  } catch (error) {
    if (errnoOf(error) === 'ENOENT' || errnoOf(error) === 'ENOTDIR') return undefined;
    const fault = storageFault(error, file);
    if (fault !== error) throw fault;
    // The parser's message quotes the text, which may be a secret.
    throw broken(error instanceof SyntaxError ? 'it is not valid JSON' : messageOf(error));
  }
  const parsed = schema.safeParse(json);
  if (!parsed.success) throw broken(describeIssues(parsed.error.issues));
  return parsed.data;
}

/** Replaces the file in one step. Only its owner can read it. */
export function writeJson(file: string, value: unknown): void {
  const draft = `${file}.${newId()}.tmp`;
  try {
    fs.writeFileSync(draft, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600, flush: true });
    fs.renameSync(draft, file);
  } catch (error) {
    throw storageFault(error, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
