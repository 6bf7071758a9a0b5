import { type ErrorCode, hintOf, messageOf, PlntError } from './errors.ts';

/** One call. It may send any number of items before its output. */
export interface Signature<Input = unknown, Output = unknown, Item = never> {
  input: Input;
  output: Output;
  item: Item;
}

/** Names, each with its signature. */
export type Api<T> = { [N in keyof T]: Signature<unknown, unknown, unknown> };

export interface CallOptions<Item> {
  /** Asks the handler to end. The call still settles with what the handler returns. */
  signal?: AbortSignal;
  onItem?: (item: Item) => void;
}

export type Client<T extends Api<T>> = <N extends keyof T & string>(
  name: N,
  input: T[N]['input'],
  options?: CallOptions<T[N]['item']>,
) => Promise<T[N]['output']>;

export type Handlers<T extends Api<T>> = {
  [N in keyof T]: (
    input: T[N]['input'],
    options: Required<CallOptions<T[N]['item']>>,
  ) => T[N]['output'] | Promise<T[N]['output']>;
};

type Untyped = (name: string, input: unknown, options?: CallOptions<unknown>) => Promise<unknown>;

/** Calls go to `handlers`, and any that it lacks to `next`. */
export function clientOf<T extends Api<T>, Next extends Api<Next> = Record<never, never>>(
  handlers: Handlers<T>,
  next?: Client<Next>,
): Client<T & Next> {
  const call: Untyped = async (name, input, options = {}) => {
    if (Object.hasOwn(handlers, name)) {
      const { signal = new AbortController().signal, onItem = () => {} } = options;
      return await handlers[name as keyof T](input, { signal, onItem });
    }
    if (next) return (next as Untyped)(name, input, options);
    throw new PlntError('not_found', `There is no operation "${name}".`);
  };
  return call;
}

export type Message =
  | { id: number; type: 'call'; name: string; input: unknown }
  | { id: number; type: 'cancel' }
  | { id: number; type: 'item' | 'output'; value: unknown }
  | { id: number; type: 'error'; code: ErrorCode; message: string; hint?: string };

export interface Peer<Remote extends Api<Remote>> {
  call: Client<Remote>;
  /** Hand over each message that the other side posted. */
  receive: (message: Message) => void;
  /** Fails every open call with `reason`, and aborts the calls being served. */
  close: (reason: Error) => void;
}

interface OpenCall {
  resolve: (output: unknown) => void;
  reject: (error: Error) => void;
  onItem?: (item: unknown) => void;
}

/**
 * One end of a two-way link over anything that carries JSON messages in order: a child process's IPC
 * channel, or a webview's `postMessage`. Each end serves `local` and may call the other.
 */
export function createPeer<Remote extends Api<Remote>, Local extends Api<Local>>(
  post: (message: Message) => void,
  local: Client<Local>,
): Peer<Remote> {
  const open = new Map<number, OpenCall>();
  const serving = new Map<number, AbortController>();
  let closed: Error | undefined;
  let lastId = 0;

  const call: Untyped = (name, input, { signal, onItem } = {}) => {
    if (closed) return Promise.reject(closed);
    const id = ++lastId;
    const cancel = (): void => send({ id, type: 'cancel' });
    return new Promise((resolve, reject) => {
      open.set(id, { resolve, reject, onItem });
      send({ id, type: 'call', name, input });
      if (signal?.aborted) cancel();
      else signal?.addEventListener('abort', cancel);
    }).finally(() => {
      open.delete(id);
      signal?.removeEventListener('abort', cancel);
    });
  };

  function send(message: Message): void {
    if (!closed) post(message);
  }

  async function serve(id: number, name: string, input: unknown): Promise<void> {
    const controller = new AbortController();
    serving.set(id, controller);
    try {
      const onItem = (value: unknown): void => send({ id, type: 'item', value });
      send({
        id,
        type: 'output',
        value: await (local as Untyped)(name, input, { signal: controller.signal, onItem }),
      });
    } catch (error) {
      const code = error instanceof PlntError ? error.code : 'internal';
      send({ id, type: 'error', code, message: messageOf(error), hint: hintOf(error) });
    } finally {
      serving.delete(id);
    }
  }

  function receive(message: Message): void {
    switch (message.type) {
      case 'call':
        return void serve(message.id, message.name, message.input);
      case 'cancel':
        return serving.get(message.id)?.abort();
      case 'item':
        return open.get(message.id)?.onItem?.(message.value);
      case 'output':
        return open.get(message.id)?.resolve(message.value);
      case 'error':
        return open.get(message.id)?.reject(new PlntError(message.code, message.message, message.hint));
    }
  }

  function close(reason: Error): void {
    closed = reason;
    for (const { reject } of open.values()) reject(reason);
    for (const controller of serving.values()) controller.abort();
  }

  return { call: call, receive, close };
}
