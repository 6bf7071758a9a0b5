import type { VNode } from 'preact';
import { activeChips, type Chip, type Composing, keyOf } from '../../runtime/protocol/drafts.ts';
import { attachmentIcon } from '../run/attachment-icon.ts';
import { IconButton } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';

interface Props {
  state: Composing;
  /** The folder that the message will work on. */
  folder: string | null;
  remove: (key: string) => void;
}

/** Why agents will get less of a chip than the user may think. */
function caveatOf({ label, secret, path, folder: own }: Chip, folder: string | null): string | undefined {
  if (secret) return `${label} looks secret, so it is withheld unless plnt.workspace.include names it.`;
  if (path === undefined || own === folder || folder === null) return undefined;
  return `${label} is outside this chat’s folder, so agents can read it but not change it.`;
}

export function Chips({ state, folder, remove }: Props): VNode | null {
  const active = activeChips(folder, state);
  const chips = [...active, ...state.draft.chips];
  if (chips.length === 0) return null;
  const [caveat] = chips.flatMap((chip) => caveatOf(chip, folder) ?? []);
  return (
    <>
      <ul class="draft-chips" aria-label="Goes with the message">
        {chips.map((chip) => {
          const { kind, label, path, thumbnail, secret } = chip;
          const origin = active.includes(chip) && (kind === 'file' ? 'The active file' : 'The selection');
          return (
            <li
              key={keyOf(chip)}
              class={origin ? 'automatic' : ''}
              title={[origin, path ?? label].filter(Boolean).join(': ')}
            >
              {thumbnail ? (
                <img src={thumbnail} alt="" />
              ) : (
                <Icon name={secret ? 'lock' : attachmentIcon(kind)} />
              )}
              <span class="draft-chip-label">{label}</span>
              <IconButton icon="close" label={`Remove ${label}`} onClick={() => remove(keyOf(chip))} />
            </li>
          );
        })}
      </ul>
      {caveat && (
        <p class="caveat" role="note">
          {caveat}
        </p>
      )}
    </>
  );
}
