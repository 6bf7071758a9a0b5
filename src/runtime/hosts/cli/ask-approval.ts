import { describeApproval } from '../../protocol/approval-text.ts';
import type { ApprovalAnswer, ApprovalRequest } from '../../protocol/approvals.ts';
import { inform, paint, plain } from './terminal.ts';

/** Asks on the terminal whether `who` may go ahead. `signal` withdraws the question, which counts as no. */
export async function askApproval(
  who: string,
  request: ApprovalRequest,
  signal: AbortSignal,
): Promise<ApprovalAnswer> {
  const { wants, mark, subject, risk } = describeApproval(request);
  inform(`${paint('yellow', `${who} ${wants} (${mark}):`)}\n${plain(subject).replace(/^/gm, '  ')}\n${risk}`);
  const { createInterface } = await import('node:readline/promises');
  const reader = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const question = 'Allow it? [y]es, [a]lways in this folder, [N]o: ';
  const closed = new Promise<string>((resolve) => reader.once('close', () => resolve('')));
  const reply = await Promise.race([reader.question(question, { signal }).catch(() => ''), closed]);
  reader.close();
  if (/^\s*y(es)?\s*$/i.test(reply)) return 'allow';
  return /^\s*a(lways)?\s*$/i.test(reply) ? 'always' : 'deny';
}
