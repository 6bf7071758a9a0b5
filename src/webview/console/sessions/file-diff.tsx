import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { useState } from 'preact/hooks';
import type { ChangedFile, Selection } from '../../../runtime/protocol/changes.ts';
import { clip, plural } from '../../../runtime/protocol/format.ts';
import { LineCounts } from '../../run/file-row.tsx';
import { highlight } from '../../run/markdown/highlight.ts';
import { dotted } from '../../run/status.tsx';
import { Button } from '../../ui/button.tsx';
import { Chevron } from '../../ui/disclosure.tsx';
import { useRemembered } from '../../ui/memory.ts';
import type { WebClient } from '../../web/page.tsx';
import { Loaded, Pill, useData } from '../parts.tsx';
import { type DiffRow, hunksOf } from './diff-rows.ts';

const ROWS_SHOWN = 400;
const MAX_LINE_LENGTH = 5000;
const SIGNS = { same: '', added: '+', removed: '−' };

export interface Decisions {
  busy: boolean;
  /** Absent for whoever may not apply. */
  apply?: (selection: Selection) => void;
  /** `what` names the selection in a question. */
  reject: (selection: Selection, what: string) => void;
}

interface Props {
  client: WebClient;
  session_id: string;
  file: ChangedFile;
  /** Until the user folds or unfolds it. */
  unfolded: boolean;
  decisions: Decisions;
}

export function FileDiff(props: Props): VNode {
  const { session_id, file, unfolded, decisions } = props;
  const { path, status, from, mode, conflict, agents, hunks } = file;
  const [open, setOpen] = useRemembered(`${session_id}/diff/${path}`, unfolded);
  return (
    <li class="panel diff" aria-label={path}>
      <div class="diff-head">
        <button type="button" class="diff-name" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Chevron open={open} />
          <span>
            <code>{path}</code> <LineCounts files={[file]} /> {conflict && <Pill tone="bad">conflict</Pill>}{' '}
            <span class="muted small">
              {dotted(
                from ? `renamed from ${from}` : status !== 'modified' && status,
                mode && `mode ${mode.before} → ${mode.after}`,
                `by ${agents.join(', ')}`,
              )}
            </span>
          </span>
        </button>
        <Decide decisions={decisions} hunks={hunks.map(({ id }) => id)} what={`the changes to ${path}`} />
      </div>
      {open && <Hunks {...props} />}
    </li>
  );
}

function Decide(props: { decisions: Decisions; hunks: string[]; what: string }): VNode {
  const { decisions, hunks, what } = props;
  const { busy, apply, reject } = decisions;
  return (
    <div class="buttons" role="group" aria-label={`Decide on ${what}`}>
      <Button look="link" busy={busy} onClick={() => reject({ hunks }, what)}>
        Reject
      </Button>
      {apply && (
        <Button look="link" busy={busy} onClick={() => apply({ hunks })}>
          Apply
        </Button>
      )}
    </div>
  );
}

function Hunks({ client, session_id, file, decisions }: Props): VNode {
  const { path } = file;
  const data = useData(
    async () => hunksOf(await client('sides', { session_id, path })),
    [JSON.stringify(file)],
  );
  const [limit, setLimit] = useState(ROWS_SHOWN);
  const language = file.kind === 'text' ? path.slice(path.lastIndexOf('.') + 1) : '';
  return (
    <Loaded data={data}>
      {(hunks) => {
        let left = limit;
        const shown = hunks.map(({ id, conflict, rows }, index) => {
          const room = left;
          left -= rows.length;
          return (
            room > 0 && (
              <div key={id} class="hunk">
                {hunks.length > 1 && (
                  <div class="hunk-head">
                    <span>
                      Change {index + 1} of {hunks.length} {conflict && <Pill tone="bad">conflict</Pill>}
                    </span>
                    <Decide decisions={decisions} hunks={[id]} what={`change ${index + 1} of ${path}`} />
                  </div>
                )}
                {rows.slice(0, room).map((row, at) => (
                  <Row key={at} row={row} language={language} />
                ))}
                {rows.length === 0 && <p class="muted small">No line changes.</p>}
              </div>
            )
          );
        });
        return (
          <>
            {shown}
            {left < 0 && (
              <Button look="link" onClick={() => setLimit(limit + 5 * ROWS_SHOWN)}>
                Show more of the remaining {plural(-left, 'line')}
              </Button>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

const Row = memo(function Row({ row, language }: { row: DiffRow; language: string }): VNode {
  const text = clip(row.text, MAX_LINE_LENGTH);
  const html = highlight(text, language);
  return (
    <div class={`diff-row row-${row.kind}`}>
      <span aria-hidden="true">{row.before}</span>
      <span aria-hidden="true">{row.after}</span>
      <span>{SIGNS[row.kind]}</span>
      {html === null ? <code key="plain">{text}</code> : <code dangerouslySetInnerHTML={{ __html: html }} />}
    </div>
  );
});
