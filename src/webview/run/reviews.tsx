import type { VNode } from 'preact';
import { plural } from '../../runtime/protocol/format.ts';
import type { Turn } from '../../runtime/protocol/transcript.ts';
import { Icon } from '../ui/icon.tsx';

const SHOWN = 3;

const ACTIONS = {
  accept: { icon: 'check', verb: 'Accepted' },
  reject: { icon: 'discard', verb: 'Rejected' },
  undo_accept: { icon: 'history', verb: 'Undid accepting' },
  undo_reject: { icon: 'history', verb: 'Undid rejecting' },
};

/** The user's latest decisions. Those of one kind that follow each other read as one. */
export function Reviews({ reviews }: { reviews: NonNullable<Turn['reviews']> }): VNode {
  const runs: typeof reviews = [];
  for (const { action, files } of reviews) {
    const previous = runs.at(-1);
    if (previous?.action === action) previous.files = previous.files.concat(files);
    else runs.push({ action, files });
  }
  return (
    <div>
      {runs.slice(-SHOWN).map(({ action, files }) => {
        const hunks = files.reduce((sum, file) => sum + file.hunks, 0);
        const paths = [...new Set(files.map((file) => file.path))];
        return (
          <p class="note">
            <Icon name={ACTIONS[action].icon} />
            {ACTIONS[action].verb} {plural(hunks, 'change')} in{' '}
            {paths.length === 1 ? paths[0] : plural(paths.length, 'file')}
          </p>
        );
      })}
    </div>
  );
}
