import { createHash } from 'node:crypto';

// Each wire protocol parses a request into {system, tools, structured, turns}, where a turn is
// {role, text, images (a count), calls: [{id, name, args}], results: [{id, ok, output}]}.

export const sse = (data, event = data.type) =>
  `${event ? `event: ${event}\n` : ''}data: ${JSON.stringify(data)}\n\n`;

/** A text as the few dozen pieces that it is streamed in. */
export function pieces(text = '') {
  const size = Math.max(8, Math.ceil(text.length / 40));
  return text.match(new RegExp(`.{1,${size}}`, 'gsu')) ?? [];
}

export const digest = (value) => createHash('sha256').update(JSON.stringify(value)).digest('base64');

export function tokensIn({ system, tools, turns }) {
  let length = system.length + JSON.stringify(tools).length;
  for (const { text, calls, results } of turns) {
    length += text.length;
    for (const { args } of calls) length += JSON.stringify(args).length;
    for (const { output } of results) length += output.length;
  }
  return Math.ceil(length / 4);
}

/** Messages of one role in a row count as one turn. */
export function joinTurns(turns) {
  const joined = [];
  for (const { role, text = '', calls = [], results = [], images = 0, paused } of turns) {
    if (joined.at(-1)?.role !== role) joined.push({ role, text: '', calls: [], results: [], images: 0 });
    const turn = joined.at(-1);
    turn.lateResult ||= Boolean(turn.text && results.length && turn.results.length === 0);
    turn.text = [turn.text, text].filter(Boolean).join('\n');
    turn.calls.push(...calls);
    turn.results.push(...results);
    turn.images += images;
    turn.paused = paused;
  }
  return joined;
}

export function unpairedCalls(turns) {
  if (turns[0]?.role !== 'user') return 'messages: the first message must use the "user" role';
  if (turns.at(-1).role !== 'user' && !turns.at(-1).paused)
    return 'This model does not support assistant message prefill. The conversation must end with a user message.';
  const seen = new Set();
  for (const [index, { calls, results, lateResult }] of turns.entries()) {
    if (lateResult) return `messages.${index}: tool results must come before any text`;
    const open = new Set((turns[index - 1]?.calls ?? []).map(({ id }) => id));
    for (const { id } of results)
      if (!open.delete(id)) return `messages.${index}: unexpected or repeated tool result for ${id}`;
    if (open.size) return `messages.${index}: tool calls without a result immediately after: ${[...open]}`;
    for (const { id } of calls) {
      if (seen.has(id)) return `messages.${index}: tool call ids must be unique: ${id}`;
      seen.add(id);
    }
  }
}

/** Each subschema of a JSON Schema, itself included. */
export function* subschemas(schema) {
  if (typeof schema !== 'object' || schema === null) return;
  yield schema;
  const { properties = {}, $defs = {}, items, anyOf = [], allOf = [] } = schema;
  for (const child of [...Object.values(properties), ...Object.values($defs), items, ...anyOf, ...allOf])
    yield* subschemas(child);
}

export const unknownKey = (object, known) =>
  Object.keys(object).find((key) => !known.split(' ').includes(key));

export function badToolName(names) {
  const bad = names.find((name, index) => !/^[\w-]{1,64}$/.test(name) || names.indexOf(name) < index);
  return bad === undefined
    ? undefined
    : `tools: the name "${bad}" is repeated or does not match ^[a-zA-Z0-9_-]{1,64}$`;
}
