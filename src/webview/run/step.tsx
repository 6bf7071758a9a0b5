import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import type { AgentCard } from '../../runtime/protocol/transcript.ts';
import { Chevron } from '../ui/disclosure.tsx';
import { Icon } from '../ui/icon.tsx';
import { useRemembered } from '../ui/memory.ts';
import { FileLink } from './links.tsx';
import { Markdown } from './markdown/markdown.tsx';
import { StepRow } from './step-row.tsx';
import { ToolCall } from './tool-call.tsx';

const NOTE_ICONS = { retry: 'refresh', guardrail: 'shield', compaction: 'fold' };

export const Step = memo(function Step({
  id,
  step,
}: {
  id: string;
  step: AgentCard['steps'][number];
}): VNode {
  switch (step.kind) {
    case 'tool':
      return <ToolCall id={id} call={step} />;
    case 'text':
      return <Markdown text={step.text} />;
    case 'thinking':
      return <Thinking id={id} text={step.text} />;
    case 'steer':
      return (
        <p class="steer">
          <span class="offscreen">You said: </span>
          {step.text}
        </p>
      );
    case 'rules':
      return (
        <p class="note">
          <Icon name="book" />
          <span>
            Follows <FileLink path={step.text}>{step.text}</FileLink>
          </span>
        </p>
      );
    default:
      return <Note kind={step.kind} text={step.text} />;
  }
});

export function Note({ kind, text }: { kind: keyof typeof NOTE_ICONS; text: string }): VNode {
  return (
    <p class="note">
      <Icon name={NOTE_ICONS[kind]} label={kind} class={kind === 'compaction' ? '' : 'status-warning'} />
      <span>{text}</span>
    </p>
  );
}

/** One line of the summary: its first, or while it is `live` its latest. */
export function Thinking({ id, text, live }: { id: string; text: string; live?: boolean }): VNode {
  const [open, setOpen] = useRemembered(id, false);
  const line =
    text
      .trim()
      .split('\n')
      .at(live ? -1 : 0) ?? '';
  return (
    <div class="step">
      <StepRow label="Thinking" open={open} onToggle={setOpen}>
        <Icon name="lightbulb" />
        <span class="step-subject muted">{open ? 'Thinking' : line.replaceAll('**', '')}</span>
        <Chevron open={open} />
      </StepRow>
      {open && (
        <div class="step-detail muted">
          <Markdown text={text} />
        </div>
      )}
    </div>
  );
}
