/** Turns what a command printed into text for the model and for the live view. */
import { stripVTControlCharacters } from 'node:util';
import type { Outcome } from '../sandbox/run.ts';

const LIVE_INTERVAL_MS = 100;
const LIVE_LENGTH = 8000;

/** Without colours, and with only the last state of a line that was redrawn, as a terminal would leave it. */
export function readable(text: string): string {
  return stripVTControlCharacters(text)
    .replaceAll('\0', '␀')
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n');
}

/** The start and the end of the output in `limit` characters. The end gets more: that is where results are. */
export function headAndTail(outcome: Outcome, tidy: (text: string) => string, limit: number): string {
  const whole = outcome.dropped ? null : tidy(outcome.head + outcome.tail);
  if (whole !== null && whole.length <= limit) return whole;
  const [head, tail] = whole === null ? [tidy(outcome.head), tidy(outcome.tail)] : [whole, whole];
  const room = Math.max(3, limit - 50);
  const start = head.slice(0, Math.floor(room / 3));
  const end = tail.slice(start.length - room);
  const missing = (whole?.length ?? head.length + outcome.dropped + tail.length) - start.length - end.length;
  return `${start}\n[… ${missing} characters left out …]\n${end}`;
}

/** Passes on the newest output a few times a second, however fast it comes. `flush` sends the rest. */
export function throttle(send: (text: string) => void): { push: (text: string) => void; flush: () => void } {
  let pending = '';
  let timer: NodeJS.Timeout | undefined;
  const flush = (): void => {
    clearTimeout(timer);
    timer = undefined;
    if (pending) send(pending);
    pending = '';
  };
  return {
    push(text) {
      pending = (pending + text).slice(-LIVE_LENGTH);
      timer ??= setTimeout(flush, LIVE_INTERVAL_MS);
    },
    flush,
  };
}
