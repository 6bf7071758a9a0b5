import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { plural } from '../../runtime/protocol/format.ts';
import { controlActions } from '../run/control-actions.ts';
import { type HostActions, useHost } from '../run/host.ts';
import { RunView } from '../run/run-view.tsx';
import { isRunning, useTranscript } from '../run/use-transcript.ts';
import { Button } from '../ui/button.tsx';
import { Failure } from '../ui/notice.tsx';
import { Progress } from '../ui/progress.tsx';
import { useLoaded } from '../ui/use-loaded.ts';
import { ChangesBar } from './changes-bar.tsx';
import { MessageBox } from './message-box.tsx';
import { OtherRuns } from './other-runs.tsx';
import { Queued } from './queued.tsx';
import type { ScreenProps } from './screen.ts';
import { useDraftText } from './use-draft-text.ts';
import { Welcome } from './welcome.tsx';

export function Chat(props: ScreenProps): VNode {
  const { client, state, act, command } = props;
  const { session_id, model, changes, reviewed } = state;
  const [attempt, setAttempt] = useState(0);
  const { transcript, error } = useTranscript(client, session_id, state.epoch + attempt);
  const running = isRunning(transcript);
  const newChat = (): void => act('show_session', { session_id: null });

  const draft = useDraftText(session_id);
  const box = useRef<HTMLTextAreaElement>(null);
  const put = (text: string): void => {
    if (text) draft.append(text);
    box.current?.focus();
  };
  useEffect(() => {
    if (state.focus > 0) box.current?.focus();
  }, [state.focus]);
  useEffect(() => {
    if (state.draft.offered && state.place === 'sidebar') void client('take_offered', {}).then(put);
  }, [state.draft.offered]);

  const page = useHost();
  const host = useMemo(
    (): HostActions => ({
      ...page,
      ...controlActions(client, session_id ?? '', {
        approvePlan: () => state.approve_plan,
        onRewound({ text, attachments }) {
          put(text);
          act('restore', { attachments });
        },
      }),
    }),
    [page, state.approve_plan],
  );
  const { value: unreviewed = 0 } = useLoaded(
    async () => (reviewed || !session_id ? 0 : (await client('get_session', { session_id })).pending),
    [reviewed, !reviewed && (running || transcript?.seq)],
  );

  // The keys keep the message box, and so its focus, while what is above it is exchanged.
  return (
    <>
      <OtherRuns key="others" {...props} />
      {transcript && (transcript.turns.length > 0 || transcript.scripted) ? (
        <RunView
          key={session_id}
          client={client}
          transcript={transcript}
          host={host}
          changes={reviewed ? changes : undefined}
        />
      ) : session_id === null || transcript ? (
        <Welcome key="welcome" {...props} suggest={put} />
      ) : (
        <div key="loading" class="page loading">
          {error === undefined && <Progress>Loading…</Progress>}
        </div>
      )}
      <div key="dock" class="column dock last">
        <Failure error={error}>
          <div class="buttons">
            <Button onClick={() => setAttempt(attempt + 1)}>Try again</Button>
            <Button onClick={newChat}>New chat</Button>
          </div>
        </Failure>
        {changes.length > 0 && <ChangesBar {...props} />}
        {!reviewed && unreviewed > 0 && (
          <div key="elsewhere" class="no-composer">
            <span>{plural(unreviewed, 'file')} changed</span>
            <Button look="primary" onClick={() => act('open_diff', {})}>
              Review
            </Button>
          </div>
        )}
        {state.queue.length > 0 && <Queued {...props} putBack={put} />}
        {transcript?.scripted || model === null ? (
          <div key="none" class="no-composer">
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
          <MessageBox key="box" {...props} box={box} draft={draft} transcript={transcript} />
        )}
      </div>
    </>
  );
}
