import * as vscode from 'vscode';
import type { LanguageModelApi, RelayedMessage } from '../runtime/protocol/editor.ts';
import { PlntError } from '../runtime/protocol/errors.ts';
import type { Handlers } from '../runtime/protocol/rpc.ts';

const CONNECT =
  'Sign in to an extension that offers models, such as GitHub Copilot, then run "plnt: select model".';

/** Newer than the oldest editor that plnt runs in, and so absent from its types. */
const DataPart = (
  vscode as {
    LanguageModelDataPart?: { image: (data: Uint8Array, mime: string) => vscode.LanguageModelTextPart };
  }
).LanguageModelDataPart;

/** Lets the runtime use the models that other extensions offer, with no key of its own. */
export const languageModelHandlers: Handlers<LanguageModelApi> = {
  async language_models() {
    const models = await vscode.lm.selectChatModels();
    return models.map((model) => ({
      id: idOf(model),
      name: model.name,
      context_tokens: model.maxInputTokens || null,
    }));
  },

  async language_model_reply({ model: id, messages, tools }, { signal, onItem }) {
    const model = (await vscode.lm.selectChatModels()).find((each) => id === 'default' || idOf(each) === id);
    if (!model)
      throw new PlntError(
        'not_found',
        `The editor offers no language model${id === 'default' ? 's' : ` "${id}"`}.`,
        CONNECT,
      );
    if (messages.some(({ images }) => images.length) && !seesImages(model))
      throw new PlntError(
        'invalid',
        `${model.name} cannot see images in this editor.`,
        'Run "plnt: select model" to choose one that can, or start a new session without the image.',
      );
    signal.throwIfAborted();
    const source = new vscode.CancellationTokenSource();
    signal.addEventListener('abort', () => source.cancel());
    const options = {
      justification: 'plnt sends your request, and the code that its agents read, to this model.',
      tools: tools.map(({ name, description, parameters }) => ({
        name,
        description,
        inputSchema: parameters,
      })),
    };
    try {
      const { stream } = await model.sendRequest(messages.map(chatMessage), options, source.token);
      for await (const part of stream) {
        if (signal.aborted) break;
        if (part instanceof vscode.LanguageModelTextPart) onItem({ text: part.value });
        if (part instanceof vscode.LanguageModelToolCallPart)
          onItem({ id: part.callId, name: part.name, args: part.input });
      }
      return null;
    } catch (error) {
      throw error instanceof vscode.LanguageModelError ? explained(error) : error;
    } finally {
      source.dispose();
    }
  },
};

/** Two vendors may offer the same id, and code must go only to the one that the user chose. */
function idOf({ vendor, id }: vscode.LanguageModelChat): string {
  return `${vendor}/${id}`;
}

function seesImages(model: vscode.LanguageModelChat): boolean {
  const { capabilities } = model as { capabilities?: { supportsImageToText?: boolean } };
  return Boolean(DataPart && capabilities?.supportsImageToText);
}

function chatMessage({
  role,
  text,
  images,
  calls,
  results,
}: RelayedMessage): vscode.LanguageModelChatMessage {
  const said = text ? [new vscode.LanguageModelTextPart(text)] : [];
  if (role === 'assistant') {
    const called = calls.map(
      ({ id, name, args }) => new vscode.LanguageModelToolCallPart(id, name, args as object),
    );
    return vscode.LanguageModelChatMessage.Assistant([...said, ...called]);
  }
  const answered = results.map(
    ({ id, text }) => new vscode.LanguageModelToolResultPart(id, [new vscode.LanguageModelTextPart(text)]),
  );
  const shown = images.flatMap(
    ({ base64, media_type }) => DataPart?.image(Buffer.from(base64, 'base64'), media_type) ?? [],
  );
  return vscode.LanguageModelChatMessage.User([...answered, ...shown, ...said]);
}

function explained(error: vscode.LanguageModelError): Error {
  switch (error.code) {
    case 'NoPermissions':
      return new PlntError(
        'forbidden',
        'plnt is not allowed to use this language model.',
        'Allow it in the Accounts menu, under "Manage Language Model Access".',
      );
    case 'Blocked':
      return new PlntError(
        'limit',
        `The language model is blocked: ${error.message}`,
        'Check your plan\'s quota, or run "plnt: select model" to choose another.',
      );
    case 'NotFound':
      return new PlntError('not_found', 'The language model is no longer offered.', CONNECT);
    default:
      return error;
  }
}
