import type { VNode } from 'preact';
import { clip, subjectOf } from '../../runtime/protocol/format.ts';
import { awaitsApproval } from '../../runtime/protocol/standing.ts';
import type { ToolStep } from '../../runtime/protocol/transcript.ts';
import { Chevron } from '../ui/disclosure.tsx';
import { Icon } from '../ui/icon.tsx';
import { useRemembered } from '../ui/memory.ts';
import { Head } from '../ui/paged.tsx';
import { FileRow } from './file-row.tsx';
import { FileLink, withFileLinks } from './links.tsx';
import { CodeBlock } from './markdown/code-block.tsx';
import { StepRow } from './step-row.tsx';

const LIVE_LINES = 8;
const MAX_SHOWN = 12_000;
const MAX_SUBJECT = 300;

/** `file`: the call is about the one file in its `path`. */
const TOOLS = new Map([
  ['list_files', { icon: 'list-tree', verb: 'List', file: false }],
  ['read_file', { icon: 'eye', verb: 'Read', file: true }],
  ['search', { icon: 'search', verb: 'Search', file: false }],
  ['write_file', { icon: 'new-file', verb: 'Write', file: true }],
  ['edit_file', { icon: 'edit', verb: 'Edit', file: true }],
  ['execute', { icon: 'terminal', verb: 'Run', file: false }],
  ['start_agent', { icon: 'hubot', verb: 'Start', file: false }],
  ['start_tools', { icon: 'tools', verb: 'Start the tools of', file: false }],
  ['start_server', { icon: 'plug', verb: 'Connect to', file: false }],
]);

export function ToolCall({ id, call }: { id: string; call: ToolStep }): VNode {
  const [open, setOpen] = useRemembered(id, false);
  const { icon, verb, file } = TOOLS.get(call.tool) ?? { icon: 'tools', verb: call.tool, file: false };
  // A model wrote the arguments, so they may be anything.
  const args = Object(call.args) as Record<string, unknown>;
  const line = typeof args.start === 'number' ? args.start : undefined;
  const subject = subjectOf(call.args).slice(0, MAX_SUBJECT) + (file && line ? `:${line}` : '');
  const changed = file ? [] : call.files.filter(({ op }) => op !== 'read');
  const waiting: boolean = awaitsApproval(call);
  return (
    <div class="step">
      <StepRow label={`${verb} ${subject}`} open={open} onToggle={setOpen}>
        <Icon name={icon} />
        <span class="step-verb">{verb}</span>
        <span class="step-subject">
          {file && typeof args.path === 'string' && call.ok !== false ? (
            <FileLink path={call.files[0]?.path ?? args.path} line={line}>
              {subject}
            </FileLink>
          ) : (
            <code>{subject}</code>
          )}
        </span>
        <Chevron open={open} />
        {waiting && <Icon name="shield" label="Needs approval" class="status-warning" />}
        {!waiting && call.ok === null && <Icon name="loading" label="Running" class="status-running" />}
        {call.ok === false && (
          <Icon
            name="close"
            label={call.approval?.answer === 'deny' ? 'Denied' : 'Failed'}
            class="status-failed"
          />
        )}
      </StepRow>
      {open && (
        <div class="step-detail">
          <Arguments tool={call.tool} args={args} />
          {call.output && (
            <pre class="output" tabIndex={0}>
              {withFileLinks(clip(call.output, MAX_SHOWN).trimEnd())}
            </pre>
          )}
        </div>
      )}
      {!open && call.ok === null && call.output && (
        <div class="step-detail">
          <pre class="output live">{call.output.trimEnd().split('\n').slice(-LIVE_LINES).join('\n')}</pre>
        </div>
      )}
      {changed.length > 0 && (
        <div class="step-detail">
          <Head id={`${id}/files`} items={changed} size={3} noun="file">
            {(use) => <FileRow key={use.path} {...use} />}
          </Head>
        </div>
      )}
    </div>
  );
}

/** An edit reads as a diff, a new file as its text and a command as typed. Anything else is JSON. */
function Arguments({ tool, args }: { tool: string; args: Record<string, unknown> }): VNode {
  const { old_text, new_text, content, path } = args;
  const block = (code: string, language: string): VNode => (
    <CodeBlock code={clip(code, MAX_SHOWN)} language={language} />
  );
  if (tool === 'edit_file' && typeof old_text === 'string' && typeof new_text === 'string') {
    const marked = (mark: string, text: string): string[] =>
      text
        ? text
            .replace(/\n$/, '')
            .split('\n')
            .map((row) => `${mark} ${row}`)
        : [];
    return block([...marked('-', old_text), ...marked('+', new_text)].join('\n'), 'diff');
  }
  if (tool === 'write_file' && typeof content === 'string')
    return block(content, typeof path === 'string' ? (path.split('.').at(-1) ?? '') : '');
  if (tool === 'execute' && Array.isArray(args.argv)) return block(subjectOf(args), 'bash');
  return block(JSON.stringify(args, null, 2), 'json');
}
