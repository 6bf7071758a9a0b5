import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { describeApproval } from '../../runtime/protocol/approval-text.ts';
import type { ApprovalAnswer } from '../../runtime/protocol/approvals.ts';
import { plural } from '../../runtime/protocol/format.ts';
import { type OpenRequest, requestsOf } from '../../runtime/protocol/standing.ts';
import type { Turn } from '../../runtime/protocol/transcript.ts';
import { Button } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { Failure } from '../ui/notice.tsx';
import { useAction } from '../ui/use-action.ts';
import { useHost } from './host.ts';

/**
 * Asks about one request at a time, and keeps to it until it is answered, so that it never changes under
 * the pointer. It doesn't take the focus: a key meant for the message box must not allow a command.
 */
export function Approvals({ turn }: { turn: Turn | undefined }): VNode | null {
  const requests = requestsOf(turn);
  const shown = useRef<string>(undefined);
  const request = requests.find(({ approval }) => approval.approval_id === shown.current) ?? requests[0];
  shown.current = request?.approval.approval_id;
  return request ? <Prompt key={shown.current} {...request} queued={requests.length - 1} /> : null;
}

function Prompt({ agent, approval, queued }: OpenRequest & { queued: number }): VNode {
  const { answerApproval } = useHost();
  const answering = useAction();
  const { wants, subject, mark, risk, always } = describeApproval(approval);
  const button = (
    answer: ApprovalAnswer,
    look: 'primary' | 'secondary' | 'link',
    label: string,
  ): VNode | undefined =>
    answerApproval && (
      <Button
        look={look}
        busy={answering.busy}
        onClick={() => void answering.run(() => answerApproval(approval.approval_id, answer))}
      >
        {label}
      </Button>
    );
  return (
    // The second half of a double click would land on the next command's button.
    <section
      class="approval"
      aria-label="Approval"
      onClickCapture={(event) => event.detail > 1 && event.stopPropagation()}
    >
      <p class="approval-title">
        <Icon name="shield" class="status-warning" />
        <span>
          <strong>{agent}</strong> {wants}
        </span>
      </p>
      <pre class="output" tabIndex={0}>
        {approval.argv ? subject : <Named subject={subject} />}
      </pre>
      <p class="muted">
        <span class="mark">{mark}</span> {risk}
      </p>
      <Failure error={answering.error} />
      <div class="buttons">
        {button('allow', 'primary', 'Allow')}
        {button('deny', 'secondary', 'Deny')}
        {button('always', 'link', always)}
      </div>
      {queued > 0 && <p class="muted">{plural(queued, 'more request')} waiting</p>}
    </section>
  );
}

/** The name stands out from the details under it. */
function Named({ subject }: { subject: string }): VNode {
  const [name = ''] = subject.split('\n', 1);
  return (
    <>
      <strong>{name}</strong>
      {subject.slice(name.length)}
    </>
  );
}
