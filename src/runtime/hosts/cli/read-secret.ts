import { Writable } from 'node:stream';
import { decodeText } from '../../protocol/decode.ts';
import { MAX_MESSAGE_LENGTH } from '../../protocol/operations/control.ts';
import { inform } from './terminal.ts';

/** A line typed at the terminal, or nothing after Ctrl-C or Ctrl-D. */
export async function readAnswer(question: string, hidden = false): Promise<string> {
  const { createInterface } = await import('node:readline');
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  // As a terminal's reader it turns the echo off, and its own echo goes nowhere.
  const reader = createInterface({ input: process.stdin, output: nowhere, terminal: hidden });
  process.stderr.write(question);
  const line = await new Promise<string>((resolve) =>
    reader.once('line', resolve).once('close', () => resolve('')),
  );
  reader.close();
  if (hidden) inform('');
  return line;
}

/** Standard input. It stops reading once that is longer than any operation takes, and so is refused. */
export async function readPiped(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((size += chunk.length) > 6 * MAX_MESSAGE_LENGTH) break;
  }
  return decodeText(Buffer.concat(chunks));
}

/** Typed unseen, or all of standard input less its last line ending. */
export async function readSecret(question: string): Promise<string> {
  return process.stdin.isTTY ? readAnswer(question, true) : (await readPiped()).replace(/\r?\n$/, '');
}
