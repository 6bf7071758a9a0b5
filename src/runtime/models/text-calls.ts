import { isObject } from '../protocol/json.ts';
import { failure, TOOL_SET_UP } from './failures.ts';
import { parseJson } from './json.ts';
import type { JsonSchema, ModelRequest } from './model.ts';
import type { RawCall } from './provider.ts';

// A server with no parser for its model's chat template passes on tool calls and reasoning as plain text.

const MARKERS = ['<tool_call>', '<function=', '[TOOL_CALLS]', '<|python_tag|>'];
const MARKED_CALL =
  /<tool_call>\s*(?:[{[<]|\w+\s*[(<{]|$)|<function=[\w-]+>|\[TOOL_CALLS\]\s*(?:\[|[\w-]+[[{])|<\|python_tag\|>/g;
const OPENS_AS_JSON = /^\s*(```\w*\s*)?(\[\s*)?\{/;
const MAY_OPEN_AS_JSON = /^\s*(`{1,2}|(```\w*\s*)?(\[\s*)?)$/;
/** An opening is read again with each piece, so a longer one is held back for good. */
const MAX_OPENING = 100;
/** A model may go on to make up its call's result, and to act on that. */
const INVENTED_RESULT = /(?<=<\/tool_call>)\s*<tool_response>[^]*/;
const THINKING = /^\s*<think>([^]*?)(?:<\/think>\s*|$)/;

export interface TextGate {
  push: (piece: string) => void;
  /** Shows what was held back and turned out to be part of `answer`. */
  finish: (answer: string) => void;
}

/** Streams a reply's text, but holds back whatever may yet turn out to be a tool call or reasoning. */
export function gateText(
  hasTools: boolean,
  onText: (text: string) => void,
  onThinking: (text: string) => void,
): TextGate {
  let state: 'opening' | 'thinking' | 'text' | 'holding' = 'opening';
  let held = '';
  let shown = 0;
  const take = (length: number): string => {
    const taken = held.slice(0, length);
    held = held.slice(length);
    return taken;
  };

  function push(piece: string): void {
    held += piece;
    if (state === 'opening') {
      held = held.trimStart();
      const undecided = hasTools && MAY_OPEN_AS_JSON.test(held);
      if (held.startsWith('<think>')) [state, held] = ['thinking', held.slice('<think>'.length)];
      else if ('<think>'.startsWith(held) || (undecided && held.length < MAX_OPENING)) return;
      else state = undecided || (hasTools && OPENS_AS_JSON.test(held)) ? 'holding' : 'text';
    }
    if (state === 'thinking') {
      const thought = take(firstPossible(held, ['</think>']));
      if (thought) onThinking(thought);
      if (!held.startsWith('</think>')) return;
      take('</think>'.length);
      state = 'opening';
      return push('');
    }
    if (state === 'text') {
      const text = take(hasTools ? firstPossible(held, MARKERS) : held.length);
      shown += text.length;
      if (text) onText(text);
      if (MARKERS.some((marker) => held.startsWith(marker))) state = 'holding';
    }
  }

  function finish(answer: string): void {
    const rest = answer.trimStart().slice(shown);
    if (rest) onText(rest);
  }
  return { push, finish };
}

/** Where the first marker starts, even one that the text ends in the middle of. */
function firstPossible(text: string, markers: string[]): number {
  for (const { index } of text.matchAll(/[<[]/g)) {
    if (markers.some((marker) => marker.startsWith(text.slice(index, index + marker.length)))) return index;
  }
  return text.length;
}

export function withoutThinking(text: string): string {
  return text.replace(THINKING, '');
}

/**
 * Takes the tool calls out of a reply's text. Unmarked JSON counts only as the whole reply, and a marker only
 * outside code, so that an answer can quote a call without running it. With `parse` off, calls are just dropped.
 */
export function splitCalls(
  text: string,
  request: ModelRequest,
  parse: boolean,
): { text: string; calls: RawCall[] } {
  const outsideCode = ({ index }: RegExpExecArray): boolean =>
    text.slice(0, index).split('`').length % 2 === 1;
  const marked = [...text.matchAll(MARKED_CALL)].find(outsideCode);
  const bare = text.trim().replace(/^```\w*\s*([^]*?)(```)?$/, '$1');
  const named =
    /^(?:\[\s*)?\{\s*(?:"type":\s*"function",\s*)?"name":\s*"([\w-]+)",\s*"(?:arguments|parameters)"/.exec(
      bare,
    )?.[1];
  if (request.tools.some(({ name }) => name === named) && !parse) return { text: '', calls: [] };
  const whole = OPENS_AS_JSON.test(text) ? callsInJson(bare) : undefined;
  // An answer in JSON may look like a call by chance, so there the tool must exist.
  const known = whole?.every((call) => request.tools.some(({ name }) => name === call.name));
  if (whole && (known || !request.output_schema)) return { text: '', calls: whole };
  if (named && request.tools.some(({ name }) => name === named))
    return { text: '', calls: callsInLines(bare) ?? [rawCall(named, bare)] };
  if (!marked) return { text, calls: [] };
  const before = text.slice(0, marked.index).trimEnd();
  return {
    text: before,
    calls: parse ? markedCalls(text.slice(marked.index).replace(INVENTED_RESULT, ''), request) : [],
  };
}

function markedCalls(text: string, request: ModelRequest): RawCall[] {
  const tagged = [...text.matchAll(/<tool_call>([^]*?)(?:<\/tool_call>|$)/g)].map(([, body = '']) => body);
  const bodies = text.startsWith('<tool_call>')
    ? tagged
    : text.split(/\[TOOL_CALLS\]|<\|python_tag\|>/).slice(text.startsWith('<function=') ? 0 : 1);
  return bodies.flatMap((untrimmed) => {
    const body = untrimmed.trim();
    const calls = callsInJson(body) ?? callsInLines(body) ?? callsInTags(body, request);
    if (calls) return calls;
    const [, name, args] = /^([\w-]+)(?:\[ARGS\])?\s*(\{[^]*)$/.exec(body) ?? [];
    if (name) return rawCall(name, args);
    // With a name, the model can be told that its arguments were broken, and try again.
    const broken = /"name":\s*"([\w-]+)"/.exec(body)?.[1];
    if (broken) return rawCall(broken, `<tool_call>${body}`);
    throw failure(
      'bad_reply',
      'The model wrote a tool call as text, in a form that its server did not parse.',
      TOOL_SET_UP,
      { attempts: 2 },
    );
  });
}

function callsInJson(text: string): RawCall[] | undefined {
  const calls = [parseJson(text)].flat().map((item) => {
    const call = isObject(item) && isObject(item.function) ? item.function : item;
    if (!isObject(call) || typeof call.name !== 'string') return undefined;
    const args = call.arguments ?? call.parameters;
    const plain = Object.keys(call).every((key) =>
      ['name', 'arguments', 'parameters', 'id', 'type'].includes(key),
    );
    return args !== undefined && plain ? rawCall(call.name, args) : undefined;
  });
  return calls.length && calls.every((call) => call !== undefined) ? calls : undefined;
}

function callsInLines(text: string): RawCall[] | undefined {
  const lines = text.split('\n').filter((line) => line.trim());
  return callsInJson(`[${lines.join()}]`);
}

/** `<function=NAME><parameter=KEY>VALUE</parameter></function>`, where only the schema tells a value's type. */
function callsInTags(text: string, { tools }: ModelRequest): RawCall[] | undefined {
  const calls = elements(text, 'function').map(([name, body]) => {
    if (body.trimStart().startsWith('{')) return rawCall(name, body);
    const { properties } = tools.find((tool) => tool.name === name)?.parameters ?? {};
    const args = elements(body, 'parameter').map(([key, lines]) => {
      const value = lines.replace(/^\n|\n$/g, '');
      const isText = (properties as Record<string, JsonSchema> | undefined)?.[key]?.type === 'string';
      return [key, isText ? value : (parseJson(value) ?? value)];
    });
    return rawCall(name, Object.fromEntries(args));
  });
  return calls.length ? calls : undefined;
}

/** The name and body of each `<TAG=NAME>BODY</TAG>`. One pattern would search on from every tag that is never closed. */
function elements(text: string, tag: string): [string, string][] {
  return text
    .split(`</${tag}>`)
    .slice(0, -1)
    .flatMap((part): [string, string][] => {
      const [, name, body = ''] = new RegExp(`<${tag}=([\\w-]+)>([^]*)`).exec(part) ?? [];
      return name ? [[name, body]] : [];
    });
}

function rawCall(name: string, args: unknown): RawCall {
  return { type: 'tool_call', id: '', name, args };
}
