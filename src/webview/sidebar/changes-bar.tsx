import type { VNode } from 'preact';
import { plural } from '../../runtime/protocol/format.ts';
import { FileRow, LineCounts } from '../run/file-row.tsx';
import { Button } from '../ui/button.tsx';
import { Chevron } from '../ui/disclosure.tsx';
import { Icon } from '../ui/icon.tsx';
import { useRemembered } from '../ui/memory.ts';
import { Head } from '../ui/paged.tsx';
import { ChecksRow } from './changes-bar-checks.tsx';
import type { ScreenProps } from './screen.ts';
import './changes-bar.css';

export function ChangesBar({ state: { changes }, client, act, command }: ScreenProps): VNode {
  const [open, setOpen] = useRemembered('changes', false);
  const conflicts = changes.filter((file) => file.conflict).length;
  return (
    <section class="changes-bar" aria-label="Pending changes">
      <div class="changes-head">
        <button type="button" class="toggle" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Chevron open={open} />
          <span>{plural(changes.length, 'file')} changed</span>
          <LineCounts files={changes} />
          {conflicts > 0 && (
            <span class="conflicts">
              <Icon name="warning" class="status-warning" />
              {plural(conflicts, 'conflict')}
            </span>
          )}
        </button>
        <div class="buttons">
          <Button look="primary" onClick={() => act('open_diff', {})}>
            Review
          </Button>
          <Button onClick={command('accept_all')}>Accept all</Button>
          <Button onClick={command('reject_all')}>Reject all</Button>
        </div>
      </div>
      {open && (
        <div class="changes-files">
          <Head id="changes/files" items={changes} size={50} noun="file">
            {(file) => (
              <FileRow key={file.path} path={file.path} op={file.status} conflict={file.conflict}>
                <LineCounts files={[file]} />
              </FileRow>
            )}
          </Head>
        </div>
      )}
      <ChecksRow client={client} act={act} />
    </section>
  );
}
