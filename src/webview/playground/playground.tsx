import type { VNode } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import { PlntError } from '../../runtime/protocol/errors.ts';
import { PLAYGROUND_LIMITS as LIMITS, type PlaygroundApi } from '../../runtime/protocol/operations/server.ts';
import { Composer } from '../run/composer.tsx';
import type { HostActions, RunClient } from '../run/host.ts';
import { RunView } from '../run/run-view.tsx';
import { isRunning } from '../run/use-transcript.ts';
import { Button } from '../ui/button.tsx';
import { DRAFT, useRemembered } from '../ui/memory.ts';
import { Failure } from '../ui/notice.tsx';
import { useLoaded } from '../ui/use-loaded.ts';
import { Logo } from '../web/logo.tsx';
import { connect } from '../web/page.tsx';
import { useLive } from '../web/use-live.ts';
import { Welcome } from './welcome.tsx';

type Visit = PlaygroundApi['playground_create_session']['output'] & { workspace: string };

/** The playground has the run view's operations under its own names. */
function runClientOf(token: string | undefined): RunClient {
  const client = connect(token);
  return (name, input, options) => client(`playground_${name}` as typeof name, input, options);
}

export function Playground(): VNode {
  const offer = useLoaded(() => connect()('playground', {}), []);
  const workspaces = offer.value?.workspaces ?? [];
  const [workspace, setWorkspace] = useRemembered('workspace', workspaces[0] ?? '');
  const [visit, setVisit] = useRemembered<Visit | null>('visit', null);
  const [draft, setDraft] = useRemembered(DRAFT, '');
  const box = useRef<HTMLTextAreaElement>(null);

  const client = useMemo(() => runClientOf(visit?.token), [visit?.token]);
  const { transcript, error } = useLive(client, visit?.session_id ?? null);
  const running = isRunning(transcript);
  const stop = (agent_id?: string): Promise<unknown> =>
    connect(visit?.token)('playground_kill', { session_id: visit?.session_id ?? '', agent_id });
  const host = useMemo((): HostActions => ({ stop }), [visit?.token]);

  async function send(text: string): Promise<void> {
    // Checked first, so that it costs the visitor none of their sessions.
    if (text.length > LIMITS.message_length)
      throw new PlntError(
        'invalid',
        `The playground takes at most ${LIMITS.message_length} characters.`,
        'Shorten the message.',
      );
    const current =
      visit?.workspace === workspace
        ? visit
        : { workspace, ...(await connect()('playground_create_session', { workspace })) };
    setVisit(current);
    await connect(current.token)('playground_send_message', { session_id: current.session_id, text });
  }
  function startOver(): void {
    // Nobody could see the run any more, and it would go on spending.
    if (running) stop().catch(() => {});
    setVisit(null);
    box.current?.focus();
  }
  function suggest(text: string): void {
    setDraft(text);
    box.current?.focus();
  }

  return (
    <div class="playground">
      <header>
        <Logo suffix="playground" />
        {visit && (
          <Button icon="add" onClick={startOver}>
            New session
          </Button>
        )}
      </header>
      <main class="conversation">
        {transcript?.turns.length ? (
          <>
            <h1 class="offscreen">{workspace}</h1>
            <RunView key={transcript.session_id} client={client} transcript={transcript} host={host} />
          </>
        ) : (
          <Welcome
            workspaces={workspaces}
            workspace={workspace}
            onWorkspace={setWorkspace}
            suggest={suggest}
          />
        )}
        <div class="column dock">
          <Failure error={error ?? offer.error} />
          <Composer
            box={box}
            text={draft}
            onText={setDraft}
            placeholder={transcript?.turns.length ? 'Ask a follow-up' : 'Ask about the project'}
            running={running}
            send={send}
            stop={() => stop()}
          >
            <span class="figure scope">{workspace} · read-only</span>
            <span class={`figure ${draft.length > LIMITS.message_length ? 'over' : ''}`}>
              {draft.length} / {LIMITS.message_length}
            </span>
          </Composer>
        </div>
      </main>
    </div>
  );
}
