import type { EditorApi, RelayedMessage } from '../protocol/editor.ts';
import { PlntError } from '../protocol/errors.ts';
import type { Client } from '../protocol/rpc.ts';
import type { ModelChoice } from './choose.ts';
import { failure, fromServer } from './failures.ts';
import { systemWithSchema } from './json.ts';
import type { Message } from './model.ts';
import type { Call, Progress, Provider, RawCall, RawReply } from './provider.ts';
import { callsOf, imagesOf, NOTHING, resultsOf, resultText, textOf } from './reply.ts';

/** The editor's own language models, relayed by the extension. They report no usage and no stop reason. */
export function vscode(choice: ModelChoice, editor: Client<EditorApi> | undefined): Provider {
  if (!editor)
    throw failure(
      'unreachable',
      "The editor's language models can be used only inside the editor.",
      'Set PLNT_MODEL_PROVIDER to anthropic, openai or ollama.',
    );
  const list: Provider['list'] = ({ signal }) => editor('language_models', {}, { signal });

  const stream = async ({ name, request }: Call, progress: Progress): Promise<RawReply> => {
    const calls: RawCall[] = [];
    let text = '';
    // There is no system role.
    const system: RelayedMessage = {
      role: 'user',
      text: systemWithSchema(request),
      images: [],
      calls: [],
      results: [],
    };
    const input = { model: name, tools: request.tools, messages: [system, ...request.messages.map(relayed)] };
    await editor('language_model_reply', input, {
      signal: progress.signal,
      onItem: (part) => {
        progress.alive();
        if ('text' in part) {
          text += part.text;
          progress.text(part.text);
        } else {
          calls.push({ type: 'tool_call', ...part });
          progress.args(JSON.stringify(part.args));
        }
      },
    }).catch((error: unknown) => {
      throw error instanceof PlntError ? fromEditor(choice, error) : error;
    });
    return { content: [{ type: 'text', text }, ...calls], stop: 'end' };
  };

  return {
    list,
    stream,
    traits: async (name, attempt) => {
      const model = (await list(attempt)).find(({ id }) => name === 'default' || id === name);
      return { window: model?.context_tokens ?? undefined };
    },
  };
}

function relayed(message: Message): RelayedMessage {
  const calls = callsOf(message).map(({ id, name, args }) => ({ id, name, args }));
  const results = resultsOf(message).map((result) => ({ id: result.call_id, text: resultText(result) }));
  return {
    role: message.role,
    text: textOf(message) || (calls.length + results.length ? '' : NOTHING),
    images: imagesOf(message),
    calls,
    results,
  };
}

function fromEditor(choice: ModelChoice, { code, message, hint = choice.labels.select }: PlntError): Error {
  if (code === 'forbidden') return failure('auth', message, hint);
  if (code === 'not_found') return failure('not_found', message, hint);
  if (code === 'invalid') return failure('bad_request', message, hint);
  if (code === 'limit') return failure('spend_limit', message, hint);
  // Any other error is the model's extension's own, and only its text tells what kind it is.
  return Object.assign(
    fromServer(choice, { body: { message } }),
    /token limit|too long|context/i.test(message) ? {} : { attempts: 2 },
  );
}
