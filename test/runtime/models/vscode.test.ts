import path from 'node:path';
import { describeInHost } from '../../support/host.ts';
import { scratch } from '../../support/scratch.ts';

describeInHost("the editor's language models", path.join(import.meta.dirname, 'vscode.host.ts'), () => ({
  folder: scratch({ 'a.txt': 'the only line\n' }),
  contributes: { languageModelChatProviders: [{ vendor: 'scripted', displayName: 'Scripted' }] },
}));
