import type { VNode } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';
import type { AttachmentName } from '../../runtime/protocol/attachments.ts';
import type { Turn } from '../../runtime/protocol/transcript.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { Failure } from '../ui/notice.tsx';
import { useAction } from '../ui/use-action.ts';
import { attachmentIcon } from './attachment-icon.ts';
import { useHost } from './host.ts';
import { FileLink } from './links.tsx';

interface Props {
  turn: Turn;
  number: number;
  explainRewind?: (run_id: string) => string[];
}

/** What the user asked for in a turn, and the way back to before it. */
export function Task({ turn: { run_id, user }, number, explainRewind }: Props): VNode {
  const { rewind } = useHost();
  const [asking, setAsking] = useState(false);
  const row = useRef<HTMLDivElement>(null);
  const offered = rewind && explainRewind;
  // A question that was left open is about a conversation that has since moved on.
  useEffect(() => setAsking(false), [!offered]);
  const cancel = (): void => {
    row.current?.querySelector('button')?.focus();
    setAsking(false);
  };
  return (
    <>
      <div class="task-row" ref={row}>
        {offered && (
          <IconButton
            icon="discard"
            label={`Rewind to before turn ${number}`}
            class="rewind"
            onClick={() => setAsking(!asking)}
          />
        )}
        <div class="task" tabIndex={0}>
          {user.text}
        </div>
      </div>
      {user.attachments && (
        <ul class="attached" aria-label="Attached">
          {user.attachments.map((attachment, index) => (
            <Attached key={index} {...attachment} />
          ))}
        </ul>
      )}
      {offered && asking && (
        <RewindQuestion effects={explainRewind(run_id)} rewind={() => rewind(run_id)} cancel={cancel} />
      )}
    </>
  );
}

function Attached({ kind, label, path, line }: AttachmentName): VNode {
  const content = (
    <>
      <Icon name={attachmentIcon(kind)} />
      <span class="offscreen">{kind}: </span>
      <span class="attached-name">{label}</span>
    </>
  );
  return (
    <li title={label}>
      {path ? (
        <FileLink path={path} line={line}>
          {content}
        </FileLink>
      ) : (
        <span>{content}</span>
      )}
    </li>
  );
}

interface QuestionProps {
  effects: string[];
  rewind: () => Promise<unknown>;
  cancel: () => void;
}

function RewindQuestion({ effects, rewind, cancel }: QuestionProps): VNode {
  const rewinding = useAction();
  const id = useId();
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => box.current?.focus(), []);
  return (
    <div
      class="question"
      role="alertdialog"
      aria-labelledby={`${id}-title`}
      aria-describedby={id}
      tabIndex={-1}
      ref={box}
      onKeyDown={(event) => event.key === 'Escape' && cancel()}
    >
      <strong id={`${id}-title`}>Rewind to before this message?</strong>
      <p id={id} class="small">
        {effects.join(' ')}
      </p>
      <Failure error={rewinding.error} />
      <div class="buttons">
        <Button look="primary" busy={rewinding.busy} onClick={() => void rewinding.run(rewind)}>
          Rewind
        </Button>
        <Button onClick={cancel}>Cancel</Button>
      </div>
    </div>
  );
}
