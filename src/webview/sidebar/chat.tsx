import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { formatCost } from '../../runtime/protocol/format.ts';
import { Composer } from '../run/composer.tsx';
import { useHost } from '../run/host.ts';
import { RunView } from '../run/run-view.tsx';
import { describeSpend } from '../run/status.tsx';
import { isRunning, useTranscript } from '../run/use-transcript.ts';
import { Button } from '../ui/button.tsx';
import { DRAFT, useRemembered } from '../ui/memory.ts';
import { Failure } from '../ui/notice.tsx';
import { Progress } from '../ui/progress.tsx';
import { ChangesBar } from './changes-bar.tsx';
import type { ScreenProps } from './screen.ts';
import { Welcome } from './welcome.tsx';

export function Chat(props: ScreenProps): VNode {
  const { client, state, act, command } = props;
  const { session_id, model, changes } = state;
  const host = useHost();
  const [attempt, setAttempt] = useState(0);
  const { transcript, error } = useTranscript(client, session_id, state.epoch + attempt);
  const running = isRunning(transcript);
  const stop = (): Promise<unknown> => client('kill', { session_id: session_id ?? '' });
  const newChat = (): void => act('show_session', { session_id: null });

  const [draft, setDraft] = useRemembered(DRAFT, '');
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (state.focus > 0) box.current?.focus();
  }, [state.focus]);
  const suggest = (text: string): void => {
    setDraft(draft.trim() ? `${draft}\n${text}` : text);
    box.current?.focus();
  };

  return (
    <>
      {transcript && (transcript.turns.length > 0 || transcript.scripted) ? (
        <RunView key={session_id} client={client} transcript={transcript} host={host} changes={changes} />
      ) : session_id === null || transcript ? (
        <Welcome {...props} suggest={suggest} />
      ) : (
        <div class="page loading">{error === undefined && <Progress>Loading…</Progress>}</div>
      )}
      <div class="column dock last">
        <Failure error={error}>
          <div class="buttons">
            <Button onClick={() => setAttempt(attempt + 1)}>Try again</Button>
            <Button onClick={newChat}>New chat</Button>
          </div>
        </Failure>
        {changes.length > 0 && <ChangesBar {...props} />}
        {transcript?.scripted || model === null ? (
          <div class="no-composer">
            <span class="muted">
              {transcript?.scripted ? 'The demo takes no messages.' : 'No model is connected.'}
            </span>
            {running && (
              <Button icon="debug-stop" onClick={() => act('kill', { session_id: session_id ?? '' })}>
                Stop
              </Button>
            )}
            {!running && transcript?.scripted && (
              <Button icon="add" onClick={newChat}>
                New chat
              </Button>
            )}
            {!running && !transcript?.scripted && (
              <Button onClick={command('select_model')}>Connect a model</Button>
            )}
          </div>
        ) : (
          <Composer
            box={box}
            text={draft}
            onText={setDraft}
            placeholder={
              transcript?.turns.length ? 'Send a follow-up' : 'Ask a question or describe a change'
            }
            running={running}
            send={(text) => client('ask', { text })}
            stop={stop}
          >
            <button
              type="button"
              class="model"
              title="Select a model"
              aria-label={`Model: ${model}`}
              onClick={command('select_model')}
            >
              {model}
            </button>
            {!!transcript?.tokens && (
              <span class="figure" title={`This session: ${describeSpend(transcript)}`}>
                <span class="offscreen">Session cost: </span>
                {formatCost(transcript.cost_usd)}
              </span>
            )}
          </Composer>
        )}
      </div>
    </>
  );
}
