import { callModel } from '../agent/call-model.ts';
import { CHARS_PER_TOKEN, textOf, userMessage } from '../agent/messages.ts';
import { Stop } from '../agent/stop.ts';
import { explain } from '../protocol/errors.ts';
import { paragraphs } from '../protocol/format.ts';
import { describeReport, type Report, section } from './briefing.ts';
import { MERGER } from './prompts.ts';
import { parentOf, type Reply, type Run } from './run.ts';

/** The run's reply: a lone agent's answer as it is, else the parent's merge. Throws if no agent answered. */
export async function merge(run: Run, reports: readonly Report[], step: number): Promise<Reply> {
  run.signal.throwIfAborted();
  const agents = reports.filter(({ result }) => result?.answer).map(({ planned }) => planned.id);
  if (!agents.length) throw nobodyAnswered(reports);
  const lone = reports.length === 1 ? reports[0]?.result?.answer : undefined;
  if (lone) return { ...lone, source: 'agent', agents };

  try {
    return { text: await synthesize(run, reports, step), output: null, source: 'synth', agents };
  } catch (error) {
    run.signal.throwIfAborted();
    const parts = reports.map(({ planned, result }) => {
      const text = result?.answer?.text ?? `No answer. ${result?.failure?.error ?? 'It never started.'}`;
      return `### ${planned.id}\n\n${text}`;
    });
    const text = paragraphs(
      `The answers could not be merged, so here is each as it came. ${explain(error)}`,
      ...parts,
    );
    return { text, output: null, source: 'agent', agents };
  }
}

async function synthesize(run: Run, reports: readonly Report[], step: number): Promise<string> {
  const caller = parentOf(run);
  const prompt = paragraphs(section('user_message', run.text), ...reports.map(describeReport));
  // Clipping the reports would lose findings, so they are better shown unmerged.
  if (prompt.length / CHARS_PER_TOKEN > (await caller.model.inputLimit(run.signal))) {
    throw new Error("Together they are too long for the model's context window.");
  }
  const request = { system: MERGER, messages: [userMessage(prompt)], tools: [], effort: 'low' as const };
  const reply = await callModel(caller, request, { step, purpose: 'synthesize', stream: true });
  const text = textOf(reply.content);
  if (reply.stop !== 'end' || !text) throw new Error(`The merged reply was ${text ? 'cut off' : 'empty'}.`);
  return text;
}

function nobodyAnswered(reports: readonly Report[]): Stop {
  const failures = reports.flatMap(({ planned, result }) =>
    result?.failure ? { ...result.failure, ...planned } : [],
  );
  const [first] = failures;
  if (!first) return new Stop('error', 'No agent started.');
  const alike = failures.every(({ error }) => error === first.error);
  const message = alike
    ? first.error
    : `No agent answered. ${failures.map((f) => `${f.id}: ${f.error}`).join(' ')}`;
  const reason = failures.every(({ stopped }) => stopped === first.stopped) ? first.stopped : 'error';
  return new Stop(reason, message, first.hint ?? undefined);
}
