import { errnoOf, messageOf } from '../protocol/errors.ts';
import { clip } from '../protocol/format.ts';
import type { ModelChoice } from './choose.ts';
import { ModelError, type ModelErrorKind } from './model.ts';

const MAX_ATTEMPTS = 5;

/** A `ModelError` with what the retry layer and the providers need to know of it. */
export class Failure extends ModelError {
  /** How often a request that fails this way is tried in all. */
  attempts = 1;
  retryAfterMs?: number;
  status?: number;
  /** The size of the window, where an overflow names it. */
  window?: number;
}

type Details = Partial<Pick<Failure, 'attempts' | 'retryAfterMs' | 'status' | 'window'>>;

export function failure(kind: ModelErrorKind, message: string, hint: string, details: Details = {}): Failure {
  return Object.assign(new Failure(kind, message, hint.trim()), details);
}

export function serverOf(choice: ModelChoice): string {
  return choice.url ? new URL(choice.url).host : "The editor's language model";
}

export interface ServerError {
  /** Absent for an error that arrives inside a stream. */
  status?: number;
  /** The parsed JSON of the error, in any server's layout. Other bodies are never quoted. */
  body: unknown;
  header?: (name: string) => string | null | undefined;
}

interface ErrorBody {
  error?: ErrorBody | string;
  message?: unknown;
  detail?: unknown;
  type?: string;
  code?: string | number;
  details?: { error_code?: string };
}

const OVERFLOW =
  /prompt is too long|context[ _](length|size|window)|too many (input )?tokens|exceeds? (the )?(token |context )?limit of \d|maximum (prompt|input) length|token limit/i;
const WINDOW =
  /> (\d+) maximum|(?:context (?:length|size)|maximum prompt length)(?: is| of| of only)? \(?(\d+)/i;
const NO_IMAGES =
  /image.{0,40}(not|only) supported|support (for )?(image|vision)|not a multi-?modal|image_url|image input/i;
const SPENT = /spend_limit|insufficient_quota|billing_error|credit balance|usage limits/i;

export function fromServer(choice: ModelChoice, { status, body, header }: ServerError): Failure {
  const outer = (body ?? {}) as ErrorBody;
  const error = typeof outer.error === 'string' ? { message: outer.error } : (outer.error ?? outer);
  const text = [error.message, error.detail].find((value) => typeof value === 'string') ?? '';
  // Some servers quote the key that they turned down.
  const said = clip(choice.key ? text.replaceAll(choice.key, '[key]') : text, 600).trim();
  const clues = `${error.type} ${error.code} ${error.details?.error_code} ${said}`;
  const code = status ?? (typeof error.code === 'number' ? error.code : statusOf(clues));
  const { labels } = choice;
  const fail = (kind: ModelErrorKind, what: string, hint: string, details?: Details): Failure => {
    const message = `${serverOf(choice)} ${what}${status ? ` (${status})` : ''}${said ? `: ${said}` : ''}`;
    return failure(kind, /[.!?]$/.test(message) ? message : `${message}.`, hint, {
      status: code,
      ...details,
    });
  };
  const again = {
    attempts: header?.('x-should-retry') === 'false' ? 1 : MAX_ATTEMPTS,
    retryAfterMs: waitOf(header),
  };

  if (code === 401)
    return fail(
      'auth',
      choice.key ? 'turned down the API key' : 'needs an API key',
      `Check ${labels.key}. ${labels.select}`,
    );
  if (code === 402 || SPENT.test(clues))
    return fail(
      'spend_limit',
      'reports a spending limit',
      "Add credit or raise the limit in the provider's console.",
    );
  if (code === 403)
    return fail(
      'auth',
      'denied access',
      `Check that ${labels.key} may use this model, or choose another. ${labels.select}`,
    );
  if (code === 407)
    return failure(
      'unreachable',
      'The proxy asks for a user name and password (407).',
      'Put them in HTTPS_PROXY, as in http://name:password@host:port.',
    );
  if (code === 429)
    return fail(
      'rate_limit',
      'is limiting the rate of requests',
      'Try again in a minute, or lower PLNT_MAX_CONCURRENCY.',
      again,
    );
  if (code === 413 || OVERFLOW.test(clues)) {
    const window = Number(WINDOW.exec(said)?.slice(1).find(Boolean)) || undefined;
    const hint = `Start a new session, or use a larger window (a larger model, or the server's context size and ${labels.num_ctx}).`;
    return fail('context_overflow', 'found the conversation too long', hint, { window });
  }
  if (/does not support tools|enable-auto-tool-choice|--jinja|support tool use/i.test(said))
    return fail('bad_request', 'cannot call tools with this model', TOOL_SET_UP);
  if (/more (system )?memory|out of memory/i.test(said))
    return fail(
      'bad_request',
      'has too little memory for this model',
      `Lower ${labels.num_ctx}, or choose a smaller model.`,
    );
  if (code === 400 && /max_(completion_|output_)?tokens/.test(said))
    return fail(
      'bad_request',
      'refused the length of reply',
      "Set PLNT_MODEL_MAX_TOKENS to this model's limit.",
    );
  if (code === 400 && /retention/i.test(said))
    return fail(
      'bad_request',
      "does not offer this model under your account's data retention",
      `Choose another, such as claude-opus-5-5, in ${labels.model} or for deep work in PLNT_DEEP_MODEL. ${labels.select}`,
    );
  if (NO_IMAGES.test(said)) return fail('bad_request', 'cannot take this image', withoutImages(choice));
  if (code === 404) {
    const pull = choice.provider === 'ollama' ? ' "ollama pull NAME" fetches a model.' : '';
    const hint = `Check ${labels.model} and ${labels.url}: "plnt models list" shows what is offered.${pull} ${labels.select}`;
    return fail('not_found', 'has no such model or path', hint);
  }
  if (code < 400)
    return fail(
      'unreachable',
      'redirects elsewhere',
      `Redirects are not followed, so that the key stays with this address. Set ${labels.url} to the final address.`,
    );
  if (code >= 500 || code === 408 || code === 409)
    return fail(
      'overloaded',
      code === 529 || code === 503 ? 'is overloaded' : 'failed',
      "Try again shortly. If it lasts, look at the provider's status page or the server's log.",
      again,
    );
  return fail(
    'bad_request',
    'refused the request',
    `Run "plnt models doctor" to see what this model lacks, or choose another. ${labels.select}`,
  );
}

export const withoutImages = ({ labels }: ModelChoice): string =>
  `Choose a model that can see images, or start a new session without the image. ${labels.select}`;

export const TOOL_SET_UP =
  'Use a model trained for tool calls, and turn on the server\'s parser for them: "--jinja" for llama.cpp, "--enable-auto-tool-choice --tool-call-parser NAME" for vLLM.';

function statusOf(clues: string): number {
  if (/rate_limit/.test(clues)) return 429;
  if (/overloaded/.test(clues)) return 529;
  return /invalid_(request|prompt)/.test(clues) ? 400 : 500;
}

function waitOf(header: ServerError['header']): number | undefined {
  const after = header?.('retry-after') ?? '';
  const waits = [
    parseFloat(header?.('retry-after-ms') ?? ''),
    parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  return waits.find((ms) => ms >= 0);
}

export function fromNetwork(choice: ModelChoice, error: unknown): Failure {
  const code = errnoOf(error) ?? messageOf(error);
  const message = `Could not reach ${serverOf(choice)}${choice.proxy ? ' through the proxy' : ''} (${code}).`;
  if (/CERT|SELF_SIGNED|SIGNATURE/.test(code))
    return failure(
      'unreachable',
      message,
      'If your network has its own certificate authority, name its file in NODE_EXTRA_CA_CERTS.',
    );
  const start =
    choice.provider === 'ollama'
      ? 'Start Ollama with "ollama serve"'
      : 'Check that the server is running and the network is up';
  const hint = `${start}, and check ${choice.proxy ? 'HTTPS_PROXY' : choice.labels.url}.`;
  return failure('unreachable', message, hint, {
    attempts: /RESET|PIPE|TIMEDOUT|AGAIN/.test(code) ? MAX_ATTEMPTS : 2,
  });
}

/** A reply that arrived in part or in the wrong form, which another try may mend. */
export function badReply(choice: ModelChoice, what: string): Failure {
  const hint = `Try again. If it lasts, run "plnt models doctor" and check ${choice.labels.url}.`;
  return failure('bad_reply', `${serverOf(choice)} ${what}.`, hint, { attempts: 3 });
}

export const cutOff = (choice: ModelChoice): Failure =>
  badReply(choice, 'ended its reply before it was complete');

export const notJson = (choice: ModelChoice): Failure => badReply(choice, 'sent something that is not JSON');

export function refusal(reason: string | null | undefined): Failure {
  const message = `The model declined to answer${reason ? `: ${clip(reason, 600)}` : '.'}`;
  return failure('refusal', message, 'Reword the request and say what it is for, or choose another model.');
}
