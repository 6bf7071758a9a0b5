import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Changes, ReviewResult, Selection } from '../../../runtime/protocol/changes.ts';
import { plural } from '../../../runtime/protocol/format.ts';
import { LineCounts } from '../../run/file-row.tsx';
import { Button, IconButton } from '../../ui/button.tsx';
import { Failure, Notice } from '../../ui/notice.tsx';
import { Head } from '../../ui/paged.tsx';
import { useAction } from '../../ui/use-action.ts';
import type { PageProps } from '../account.ts';
import { FormDialog } from '../dialog.tsx';
import { type Data, Loaded } from '../parts.tsx';
import { Checks } from './checks.tsx';
import { type Decisions, FileDiff } from './file-diff.tsx';

const FILES_UNFOLDED = 8;

interface Props extends PageProps {
  session_id: string;
  changes: Data<Changes | undefined>;
  running: boolean;
  onClose: () => void;
}

function save(base64: string, name: string): void {
  const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: 'text/x-diff' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export function Review({ client, admin, session_id, changes, running, onClose }: Props): VNode {
  const { files = [], undo } = changes.value ?? {};
  const action = useAction();
  const [conflicts, setConflicts] = useState<ReviewResult['conflicts']>([]);
  const [asking, setAsking] = useState<{ what: string; selection: Selection }>();
  const panel = useRef<HTMLElement>(null);
  useEffect(() => panel.current?.focus(), []);

  const settle = (result: Promise<ReviewResult>): Promise<void> =>
    result.then((done) => setConflicts(done.conflicts)).finally(changes.reload);
  const reject = (selection: Selection): Promise<void> =>
    settle(client('reject', { session_id, ...selection }));
  const decisions: Decisions = {
    busy: action.busy,
    apply: admin
      ? (selection) => void action.run(() => settle(client('apply', { session_id, ...selection })))
      : undefined,
    // Only the admin can take a rejection back.
    reject: (selection, what) =>
      admin ? void action.run(() => reject(selection)) : setAsking({ what, selection }),
  };
  // Naming the hunks leaves out whatever an agent has written since they were listed.
  const all = { hunks: files.flatMap(({ hunks }) => hunks.map(({ id }) => id)) };
  const download = async (): Promise<void> =>
    save((await client('patch', { session_id })).base64, `plnt-${session_id}.patch`);

  return (
    <section class="review" aria-label="Changes" ref={panel} tabIndex={-1}>
      <div class="review-head">
        <h2>
          {files.length ? `${plural(files.length, 'file')} changed` : 'Changes'}{' '}
          {files.length > 0 && <LineCounts files={files} />}
        </h2>
        <div class="buttons">
          {admin && undo && (
            <Button
              icon="discard"
              busy={action.busy}
              onClick={() =>
                void action.run(() => settle(client('undo', { session_id, include_rejects: true })))
              }
            >
              Undo {undo === 'accept' ? 'apply' : 'reject'}
            </Button>
          )}
          {files.length > 0 && (
            <>
              <Button icon="desktop-download" onClick={() => void action.run(download)}>
                Patch
              </Button>
              <Button busy={action.busy} onClick={() => decisions.reject(all, 'all changes')}>
                Reject all
              </Button>
              {admin && (
                <Button look="primary" busy={action.busy} onClick={() => decisions.apply?.(all)}>
                  Apply all
                </Button>
              )}
            </>
          )}
        </div>
        <IconButton icon="close" label="Close the changes" onClick={onClose} />
      </div>
      <div class="review-list" tabIndex={0}>
        <Failure error={action.error} />
        {conflicts.map(({ path, reason }) => (
          <Notice key={path} kind="warning" message={`${path} was left untouched.`} hint={reason} alert />
        ))}
        <Loaded data={changes}>
          {() =>
            files.length ? (
              <>
                {!admin && (
                  <p class="muted small">
                    Download the patch and run git apply in your project, or ask the admin to apply it.
                  </p>
                )}
                <Checks client={client} session_id={session_id} files={files} running={running} />
                <Head id={`${session_id}/diffs`} items={files} size={50} noun="file">
                  {(file, index) => (
                    <FileDiff
                      key={file.path}
                      client={client}
                      session_id={session_id}
                      file={file}
                      unfolded={index < FILES_UNFOLDED}
                      decisions={decisions}
                    />
                  )}
                </Head>
              </>
            ) : (
              <p class="empty">Nothing is left to review.</p>
            )
          }
        </Loaded>
      </div>
      {asking && (
        <FormDialog
          title={`Reject ${asking.what}?`}
          action="Reject"
          danger
          onClose={() => setAsking(undefined)}
          onSubmit={() => reject(asking.selection)}
        >
          <p>The agents are told with your next message. Only the admin can undo this.</p>
        </FormDialog>
      )}
    </section>
  );
}
