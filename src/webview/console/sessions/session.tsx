import type { VNode } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import { plural } from '../../../runtime/protocol/format.ts';
import type { Transcript } from '../../../runtime/protocol/transcript.ts';
import { Composer } from '../../run/composer.tsx';
import { controlActions } from '../../run/control-actions.ts';
import { LineCounts } from '../../run/file-row.tsx';
import type { HostActions } from '../../run/host.ts';
import { RunView } from '../../run/run-view.tsx';
import { describeSpend, dotted } from '../../run/status.tsx';
import { isRunning } from '../../run/use-transcript.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { useRemembered } from '../../ui/memory.ts';
import { Failure } from '../../ui/notice.tsx';
import { Progress } from '../../ui/progress.tsx';
import { useLive } from '../../web/use-live.ts';
import type { PageProps } from '../account.ts';
import { FormDialog } from '../dialog.tsx';
import { Field } from '../form.tsx';
import { useData, useTitle } from '../parts.tsx';
import { goTo } from '../route.ts';
import { ApprovePlan, useApprovesPlan } from './approve-plan.tsx';
import { Review } from './review.tsx';
import './session.css';

/** Differs whenever the pending changes may: after a write, a decision, a rewind, and as a run starts or ends. */
function changesMark(transcript: Transcript | undefined): string {
  const turn = transcript?.turns.at(-1);
  const steps = turn?.agents.flatMap((card) => card.steps) ?? [];
  const writes = steps.filter((step) => step.kind === 'tool' && step.files.some(({ op }) => op !== 'read'));
  return isRunning(transcript)
    ? [turn?.run_id, writes.length, turn?.reviews?.length].join()
    : `${transcript?.seq}`;
}

export function Session(props: PageProps & { session_id: string }): VNode {
  const { client, tenant, session_id } = props;
  const { transcript, error } = useLive(client, session_id);
  const running = isRunning(transcript);
  const mark = changesMark(transcript);
  const summary = useData(() => client('get_session', { session_id }), [transcript?.turns.length]);
  const changes = useData(async () => transcript && client('changes', { session_id }), [mark]);
  const files = changes.value?.files ?? [];
  const title = summary.value ? summary.value.title || 'No message yet' : 'Session';
  useTitle(title);

  const [reviewing, setReviewing] = useRemembered(`${session_id}/reviewing`, false);
  const [open, setOpen] = useState<'rename' | 'delete'>();
  const [draft, setDraft] = useRemembered(`${session_id}/draft`, '');
  const box = useRef<HTMLTextAreaElement>(null);
  const approvePlan = useApprovesPlan();
  const host = useMemo(
    (): HostActions => ({
      ...controlActions(client, session_id, {
        approvePlan,
        onRewound: ({ text }) => setDraft([text, box.current?.value].filter(Boolean).join('\n')),
      }),
      includeHint: 'The operator can include such files with PLNT_WORKSPACE_INCLUDE.',
    }),
    [client, session_id],
  );

  return (
    <div class="session">
      <header class="session-head">
        <IconButton icon="arrow-left" label="All sessions" onClick={() => goTo(tenant, 'sessions')} />
        <div class="row-text">
          <h1>{title}</h1>
          {transcript && (
            <p class="muted small">{dotted(transcript.workspace ?? 'No workspace', transcript.bundle)}</p>
          )}
        </div>
        {transcript && <IconButton icon="edit" label="Rename" onClick={() => setOpen('rename')} />}
        {transcript && <IconButton icon="trash" label="Delete" onClick={() => setOpen('delete')} />}
      </header>
      <div class={`session-body ${reviewing ? 'reviewing' : ''}`}>
        <div class="conversation">
          {transcript ? (
            <RunView client={client} transcript={transcript} host={host} changes={files} />
          ) : (
            <div class="column waiting-room">{error === undefined && <Progress>Loading…</Progress>}</div>
          )}
          <div class="column dock">
            <Failure error={error ?? changes.error} />
            {!reviewing && (files.length > 0 || changes.value?.undo) && (
              <div class="to-review">
                <span>
                  {files.length ? `${plural(files.length, 'file')} changed` : 'Nothing is left to review'}{' '}
                  {files.length > 0 && <LineCounts files={files} />}
                </span>
                {(files.length > 0 || props.admin) && (
                  <Button look={files.length ? 'primary' : 'secondary'} onClick={() => setReviewing(true)}>
                    Review
                  </Button>
                )}
              </div>
            )}
            {transcript && (
              <Composer
                box={box}
                text={draft}
                onText={setDraft}
                placeholder={
                  transcript.turns.length ? 'Send a follow-up' : 'Ask a question or describe a change'
                }
                running={running}
                send={(text) => client('send_message', { session_id, text, approve_plan: approvePlan() })}
                stop={() => client('kill', { session_id })}
              >
                {transcript.bundle === null && <ApprovePlan />}
                <span class="figure">{describeSpend(transcript)}</span>
              </Composer>
            )}
          </div>
        </div>
        {reviewing && (
          <Review {...props} changes={changes} running={running} onClose={() => setReviewing(false)} />
        )}
      </div>
      {open === 'rename' && (
        <FormDialog
          title="Rename the session"
          action="Rename"
          onClose={() => setOpen(undefined)}
          onSubmit={({ title: typed = '' }) =>
            client('rename_session', { session_id, title: typed }).then(summary.reload)
          }
        >
          <Field label="Title" name="title" value={summary.value?.title} required />
        </FormDialog>
      )}
      {open === 'delete' && (
        <FormDialog
          title="Delete this session?"
          action="Delete"
          danger
          onClose={() => setOpen(undefined)}
          onSubmit={() => client('delete_session', { session_id }).then(() => goTo(tenant, 'sessions'))}
        >
          <p>
            Its messages{files.length > 0 && `, and the changes to ${plural(files.length, 'file')},`} are
            deleted for good.
          </p>
        </FormDialog>
      )}
    </div>
  );
}
