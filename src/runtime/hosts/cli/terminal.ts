import { styleText } from 'node:util';
import { hintOf, messageOf } from '../../protocol/errors.ts';

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** Text from models and files must not steer the terminal, so control characters are shown as their symbols. */
export function plain(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, (char) =>
      char < ' ' ? String.fromCharCode(0x2400 + char.charCodeAt(0)) : '\ufffd',
    );
}

export function oneLine(text: string, length = 120): string {
  const line = plain(text.slice(0, length * 4))
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > length ? `${line.slice(0, length - 1).toWellFormed()}…` : line;
}

/** Colours only where both streams are terminals that take them. */
export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stderr.isTTY && process.stderr.hasColors()
    ? styleText(style, text)
    : text;
}

/** A result, on standard output. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** Progress and advice, on standard error. */
export function inform(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function describeFailure(message: string, hint: string | null | undefined): string {
  return `${paint('red', 'error:')} ${plain(message)}${hint ? `\n${plain(hint)}` : ''}`;
}

export function printError(error: unknown): void {
  inform(describeFailure(messageOf(error), hintOf(error)));
}

export function printTable(rows: readonly string[][]): void {
  const widths = rows.reduce<number[]>(
    (most, row) => row.map((cell, i) => Math.max(cell.length, most[i] ?? 0)),
    [],
  );
  const lines = rows.map((row) =>
    row
      .map((cell, i) => cell.padEnd(widths[i] ?? 0))
      .join('  ')
      .trimEnd(),
  );
  print(lines.map((line, i) => (i ? line : paint('dim', line))).join('\n'));
}

export function canAsk(): boolean {
  return Boolean(process.stderr.isTTY && process.stdin.isTTY);
}
