/** How figures and tool calls read, alike in the CLI and in every view. */

export function formatTokens(count: number): string {
  if (count < 1000) return String(count);
  return count < 999_950 ? `${(count / 1000).toFixed(1)}k` : `${(count / 1_000_000).toFixed(2)}M`;
}

export function formatCost(usd: number | null): string {
  if (usd === null) return 'cost unknown';
  return usd > 0 && usd < 0.001 ? '<$0.001' : `$${usd.toFixed(usd > 0 && usd < 1 ? 3 : 2)}`;
}

export function formatSeconds(seconds: number): string {
  if (seconds < 9.95) return `${seconds.toFixed(1)}s`;
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole}s` : `${Math.floor(whole / 60)}m${whole % 60 ? ` ${whole % 60}s` : ''}`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function listNames(names: readonly string[]): string {
  return [names.slice(0, -1).join(', '), names.at(-1)].filter(Boolean).join(' and ');
}

export function paragraphs(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** A command as it would be typed in a shell. For reading only: commands never run through one. */
export function formatArgv(argv: readonly string[]): string {
  return argv.map((arg) => (/^[\w@%+=:,./-]+$/.test(arg) ? arg : JSON.stringify(arg))).join(' ');
}

/** What a tool call is about: its command, pattern or path. `args` come from a model and may be anything. */
export function subjectOf(args: unknown): string {
  if (typeof args !== 'object' || args === null) return '';
  const { argv, pattern, path } = args as Record<string, unknown>;
  if (Array.isArray(argv))
    return formatArgv(argv.map((arg) => (typeof arg === 'string' ? arg : JSON.stringify(arg))));
  const subject = [pattern, path, ...(Object.values(args) as unknown[])].find(
    (value) => typeof value === 'string',
  );
  return subject ?? '';
}

/** The head and tail of a text that is longer than `limit`, with a line that says how much is missing. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const gap = `\n[… ${text.length - 2 * half} characters left out …]\n`;
  return (text.slice(0, half) + gap + text.slice(text.length - half)).toWellFormed();
}
