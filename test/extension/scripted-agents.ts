import { call, startModelServer } from '../support/model-server.ts';

export const numbered = (count, changed = {}) =>
  Array.from({ length: count }, (_, index) => `${changed[index + 1] ?? `line ${index + 1}`}\n`).join('');

export const edit = (path, old_text, new_text) => call('edit_file', { path, old_text, new_text });
export const editLine = (path, line, text) => edit(path, `line ${line}\n`, `${text}\n`);
export const create = (path, content) => call('write_file', { path, content });
export const shell = (script) => call('execute', { argv: ['sh', '-c', script] });

/**
 * A model server for a whole file of tests. `plan({id: steps})` scripts the next run: each agent depends on
 * the one before it, takes its steps in turn, and then answers.
 */
export async function startAgents(options) {
  let steps = {};
  const server = await startModelServer((request) => {
    const ids = Object.keys(steps);
    if (request.purpose === 'synthesize') return 'All done.';
    if (request.purpose === 'act') return steps[request.agent].shift() ?? 'All done.';
    if (ids.length === 0) return { json: { kind: 'chat', reason: 'Small talk.', reply: 'Hello there.' } };
    const agents = ids.map((id, index) => ({
      id,
      role: id,
      bundle: null,
      intent: 'Make the change.',
      depends_on: ids.slice(Math.max(0, index - 1), index),
    }));
    return { json: { kind: 'agents', reason: 'The code must change.', agents } };
  }, options);
  return { ...server, plan: (next) => void (steps = next) };
}
