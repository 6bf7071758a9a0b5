import type { IncomingMessage } from 'node:http';
import { PlntError } from '../../protocol/errors.ts';
import type { RuntimeApi } from '../../protocol/operations.ts';
import { PLAYGROUND_LIMITS as LIMITS, type PlaygroundApi } from '../../protocol/operations/server.ts';
import type { Client, Handlers } from '../../protocol/rpc.ts';
import type { SessionSummary } from '../../protocol/transcript.ts';
import { matchesHash, newSecret, sha256 } from '../../service/service.ts';
import { tokenOf } from './access.ts';
import { addressOf, createRateLimit, type RateLimit } from './rate-limit.ts';

const DAY_SECONDS = 86_400;

export interface Playground {
  /** Throws unless the request holds the token of this session. */
  admit: (request: IncomingMessage, session_id: string) => Promise<void>;
  /** All but the stream, which the server sends as it does any other. */
  handlersFor: (request: IncomingMessage) => Omit<Handlers<PlaygroundApi>, 'playground_stream'>;
  /** Deletes the sessions that have expired. */
  sweep: () => Promise<void>;
}

const hasExpired = ({ created_at }: SessionSummary): boolean =>
  Date.now() / 1000 - created_at > LIMITS.session_seconds;

/** `call` reaches the playground's tenant. A session's `user_id` is the hash of its token. */
export function createPlayground(call: Client<RuntimeApi>, demos: string[], trustProxy: boolean): Playground {
  const limits = {
    sessions: createRateLimit(LIMITS.sessions, LIMITS.window_seconds),
    messages: createRateLimit(LIMITS.messages, LIMITS.window_seconds),
  } satisfies Record<string, RateLimit>;

  async function spend(request: IncomingMessage, what: keyof typeof limits): Promise<void> {
    const wait = limits[what](addressOf(request, trustProxy));
    if (wait) {
      const cause = `The playground allows ${LIMITS[what]} ${what} from one address in ${LIMITS.window_seconds / 60} minutes.`;
      throw new PlntError('limit', cause, `Try again in ${Math.ceil(wait / 60)} min.`);
    }
    const { prompt_tokens, completion_tokens } = await call('usage', {
      since: Date.now() / 1000 - DAY_SECONDS,
    });
    if (prompt_tokens + completion_tokens >= LIMITS.tokens_per_day) {
      throw new PlntError(
        'unavailable',
        'The playground has used up its tokens for today.',
        'Try again tomorrow.',
      );
    }
  }

  return {
    async admit(request, session_id) {
      const session = await call('get_session', { session_id }).catch(() => undefined);
      if (session && !hasExpired(session) && matchesHash(tokenOf(request), session.user_id)) return;
      throw new PlntError(
        'unauthorized',
        'This playground session has expired, or the token is not its own.',
        'Start a new session.',
      );
    },

    handlersFor: (request) => ({
      async playground() {
        const { installs } = await call('list_installs', {});
        return {
          workspaces: demos,
          agents: installs.map(({ name, description }) => ({ name, description })),
          limits: LIMITS,
        };
      },
      async playground_create_session({ workspace = demos[0] ?? '' }) {
        if (!demos.includes(workspace)) {
          throw new PlntError(
            'invalid',
            'workspace: the playground works only on its demo projects.',
            `They are: ${demos.join(', ')}.`,
          );
        }
        await spend(request, 'sessions');
        const token = newSecret();
        return { ...(await call('create_session', { workspace, user_id: sha256(token) })), token };
      },
      async playground_send_message(input) {
        await spend(request, 'messages');
        return call('send_message', input);
      },
      playground_events: (input) => call('events', input),
      playground_transcript: async (input) => ({
        ...(await call('transcript', input)),
        folder: null,
        user_id: null,
      }),
      playground_kill: (input) => call('kill', input),
    }),

    async sweep() {
      const { sessions } = await call('list_sessions', { limit: Number.MAX_SAFE_INTEGER });
      for (const session of sessions) {
        if (hasExpired(session) && !session.running)
          await call('delete_session', { session_id: session.session_id });
      }
    },
  };
}
