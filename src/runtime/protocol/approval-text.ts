import type { ApprovalRequest } from './approvals.ts';
import { formatArgv } from './format.ts';

export interface ApprovalText {
  /** Follows the agent's id: "coder wants to run a command". */
  wants: string;
  /** To be shown whole and as it is. Characters that hide or reorder text are spelt out. */
  subject: string;
  /** A few words on why it is asked. */
  mark: string;
  risk: string;
  /** The label of the answer `always`. */
  always: string;
}

const COMMAND = { wants: 'wants to run a command', always: 'Allow this command here from now on' };
const UNTIL_CHANGED = 'Allow it here until it changes';

const TEXTS: Record<ApprovalRequest['reason'], Omit<ApprovalText, 'subject'>> = {
  unsandboxed: {
    ...COMMAND,
    mark: 'not sandboxed',
    risk: 'It starts in the private copy, but can reach all that you can.',
  },
  network: { ...COMMAND, mark: 'needs the network', risk: 'It can download and upload.' },
  unsandboxed_tools: {
    wants: 'wants to start its own tools',
    mark: 'not sandboxed',
    risk: 'They can reach all that you can.',
    always: UNTIL_CHANGED,
  },
  mcp_tool: {
    wants: 'wants to call an MCP tool',
    mark: 'outside the private copy',
    risk: 'What it does takes effect at once, with no review.',
    always: 'Allow this tool here from now on',
  },
  project_bundle: {
    wants: 'wants to start',
    mark: 'comes with this project',
    risk: 'Tools of its own get the network and the secrets that it names.',
    always: UNTIL_CHANGED,
  },
  project_server: {
    wants: 'wants to start an MCP server',
    mark: 'comes with this project',
    risk: 'It is not sandboxed, and gets the variables that it names.',
    always: UNTIL_CHANGED,
  },
};

/** How a request reads, alike in the CLI and in every view. */
export function describeApproval({ reason, argv, name, detail }: ApprovalRequest): ApprovalText {
  const lines = argv ? [formatArgv(argv)] : [name ?? '', ...(detail?.split('\n') ?? [])];
  return { ...TEXTS[reason], subject: lines.map(showInvisible).join('\n') };
}

function showInvisible(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
}
