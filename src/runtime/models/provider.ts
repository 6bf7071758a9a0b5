import type { EditorApi } from '../protocol/editor.ts';
import type { OfferedModel } from '../protocol/models.ts';
import type { Client } from '../protocol/rpc.ts';
import type { ModelChoice } from './choose.ts';
import type { ModelRequest, TextPart, ThinkingPart, Usage } from './model.ts';

/** One try at a request. It is aborted when the server goes quiet for too long. */
export interface Attempt {
  signal: AbortSignal;
  /** Tells the idle timer that the server sent something. */
  alive: () => void;
}

/** Where a provider reports a reply as it arrives. */
export interface Progress extends Attempt {
  text: (piece: string) => void;
  thinking: (piece: string) => void;
  args: (piece: string) => void;
  /** The attempt's totals so far. `cost_usd` is given only where the server states it. */
  usage: (totals: Partial<Usage>) => void;
}

/** A tool call as a server sent it: the id may be empty or repeated, and `args` may be JSON text. */
export interface RawCall {
  type: 'tool_call';
  id: string;
  name: string;
  args: unknown;
}

export interface RawReply {
  content: (TextPart | ThinkingPart | RawCall)[];
  stop: 'end' | 'length' | 'context';
}

/** What is known of a model without calling it. */
export interface Traits {
  /** Undefined when the server doesn't tell. */
  window?: number;
  /** The weights run on this machine, so calls cost nothing. */
  local?: boolean;
  /** The model's chat template has no place for tools. */
  toolsAsText?: boolean;
  /** The server can enforce a request's `grammar`. */
  grammars?: boolean;
  /** The model cannot see images. */
  textOnly?: boolean;
}

export interface Call {
  name: string;
  request: ModelRequest;
  /** The tokens that were set aside for the reply. */
  room: number;
  traits: Traits;
}

/** One wire protocol. It never retries or waits: `retry.ts` does that for all of them. */
export interface Provider {
  list: (attempt: Attempt) => Promise<OfferedModel[]>;
  traits: (name: string, attempt: Attempt) => Promise<Traits>;
  stream: (call: Call, progress: Progress) => Promise<RawReply>;
}

export interface Surroundings {
  /** The editor that started the runtime, which relays its language models. */
  editor?: Client<EditorApi>;
}

export async function loadProvider(choice: ModelChoice, { editor }: Surroundings): Promise<Provider> {
  switch (choice.provider) {
    case 'anthropic':
      return (await import('./anthropic.ts')).anthropic(choice);
    case 'ollama':
      return (await import('./ollama.ts')).ollama(choice);
    case 'vscode':
      return (await import('./vscode.ts')).vscode(choice, editor);
    case 'openai':
      return choice.api === 'chat'
        ? (await import('./openai-chat.ts')).openaiChat(choice)
        : (await import('./openai-responses.ts')).openaiResponses(choice);
  }
}
