import path from 'node:path';
import { describeInHost } from '../../support/host.ts';
import { scratch } from '../../support/scratch.ts';

describeInHost('the review, in the extension host', path.join(import.meta.dirname, 'review.host.ts'), () => ({
  folder: scratch({ 'README.md': '# A project\n' }),
  // Every hunk is in view: a key on one that isn't only reveals it.
  settings: { 'files.autoSave': 'off', 'editor.lineHeight': 12 },
}));
