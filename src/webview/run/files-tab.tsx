import type { VNode } from 'preact';
import type { ChangedFile } from '../../runtime/protocol/changes.ts';
import type { FileUse, Transcript } from '../../runtime/protocol/transcript.ts';
import { Head } from '../ui/paged.tsx';
import { Badge } from '../ui/badge.tsx';
import { FileRow, LineCounts } from './file-row.tsx';

type Use = FileUse & { agents: string[] };

/** Each file that an agent touched, with the agents that changed it or, if none did, that read it. */
export function filesOf(transcript: Transcript): Use[] {
  const byPath = new Map<string, Use>();
  for (const card of transcript.turns.flatMap((turn) => turn.agents)) {
    for (const use of card.files) {
      const known = byPath.get(use.path);
      if (!known || (known.op === 'read' && use.op !== 'read')) {
        byPath.set(use.path, { ...use, agents: [card.id] });
      } else if ((known.op === 'read') === (use.op === 'read')) {
        if (!known.agents.includes(card.id)) known.agents.push(card.id);
        if (known.op !== 'created' || use.op === 'deleted') known.op = use.op;
      }
    }
  }
  return [...byPath.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}

interface Props {
  transcript: Transcript;
  changes: readonly ChangedFile[];
}

export function FilesTab({ transcript, changes }: Props): VNode {
  const pending = new Set(changes.flatMap(({ path, from }) => [path, from]));
  const files = filesOf(transcript).filter(({ path }) => !pending.has(path));
  if (!files.length && !changes.length) return <p class="empty">No file has been read or changed yet.</p>;
  const group = <T,>(title: string, items: readonly T[], row: (item: T) => VNode): VNode | false =>
    items.length > 0 && (
      <section aria-label={title} class="file-group">
        <h2 class="group-title">
          {title} <Badge count={items.length} />
        </h2>
        <Head id={`${transcript.session_id}/${title}`} items={items} size={50} noun="file">
          {row}
        </Head>
      </section>
    );
  const useRow = ({ path, op, agents }: Use): VNode => (
    <FileRow key={path} path={path} op={op}>
      <Agents names={agents} />
    </FileRow>
  );
  return (
    <>
      {group('To review', changes, (file) => (
        <FileRow key={file.path} path={file.path} op={file.status} conflict={file.conflict}>
          <Agents names={file.agents} />
          <LineCounts files={[file]} />
        </FileRow>
      ))}
      {group(
        'Changed',
        files.filter(({ op }) => op !== 'read'),
        useRow,
      )}
      {group(
        'Read',
        files.filter(({ op }) => op === 'read'),
        useRow,
      )}
    </>
  );
}

function Agents({ names }: { names: string[] }): VNode {
  return (
    <span class="file-agents" title={names.join(', ')}>
      {names.join(', ')}
    </span>
  );
}
