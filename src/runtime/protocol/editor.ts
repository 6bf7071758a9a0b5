import type { OfferedModel } from './models.ts';
import type { Signature } from './rpc.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** An open document with unsaved edits. The text has the document's line endings and no BOM. */
export interface UnsavedBuffer {
  /** Relative to the folder that was asked about, with `/`. */
  path: string;
  text: string;
}

export interface RelayedCall {
  id: string;
  name: string;
  args: unknown;
}

export interface RelayedMessage {
  role: 'user' | 'assistant';
  text: string;
  images: { media_type: string; base64: string }[];
  calls: RelayedCall[];
  results: { id: string; text: string }[];
}

/** The language models that other extensions offer through `vscode.lm`. */
export interface LanguageModelApi {
  language_models: Signature<Record<string, never>, OfferedModel[]>;
  /** Streams one reply. The model `default` is the first that is offered. */
  language_model_reply: Signature<
    {
      model: string;
      messages: RelayedMessage[];
      tools: readonly { name: string; description: string; parameters: object }[];
    },
    null,
    { text: string } | RelayedCall
  >;
}

/** What the runtime may ask of the editor that started it. */
export interface EditorApi extends LanguageModelApi {
  /**
   * The editor's settings and the model's key, spelled as `PLNT_*` variables. Asked before each run,
   * so that a new setting needs no restart and the key is never in a process's environment.
   */
  settings: Signature<Record<string, never>, Environment>;
  unsaved_buffers: Signature<{ folder: string }, UnsavedBuffer[]>;
  /** Changes a buffer and leaves it unsaved. False, with nothing changed, unless it still holds `expected`. */
  edit_buffer: Signature<{ folder: string; path: string; expected: string; text: string }, boolean>;
}
