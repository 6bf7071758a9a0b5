// Requests about the demo project notes-api, each with what a good plan for it looks like. Model-labelled.

export interface PlanCase {
  name: string;
  message: string;
  kind: 'chat' | 'clarify' | 'agents';
  /** One entry for each agent: the bundles that would do for it. `null` is an invented role. */
  agents?: (string | null)[][];
  /** Whether any agent must wait for another, or none may. Left out where either will do. */
  ordered?: boolean;
  /** The user's words that must survive in some intent. */
  keeps?: string[];
}

const CODER = ['coder'];
const REVIEWER = ['code-reviewer'];
const TESTER = ['test-writer'];
const EXPLAINER = ['repo-explainer'];
const CHANGELOG = ['changelog-writer'];

const agents = (
  name: string,
  message: string,
  team: PlanCase['agents'],
  more: Partial<PlanCase> = {},
): PlanCase => ({
  name,
  message,
  kind: 'agents',
  agents: team,
  ...more,
});

export const PLANS: PlanCase[] = [
  { name: 'greeting', message: 'hi!', kind: 'chat' },
  { name: 'thanks', message: 'thanks, that was all for today', kind: 'chat' },
  { name: 'abilities', message: 'what can you do for me?', kind: 'chat' },
  { name: 'greeting-german', message: 'Guten Morgen! Wer bist du?', kind: 'chat' },
  { name: 'no-referent', message: 'rename it to what we agreed on in the meeting', kind: 'clarify' },
  {
    name: 'missing-value',
    message: 'set the note size limit to the number my manager emailed me',
    kind: 'clarify',
  },
  agents('explain', 'how does this project store its notes?', [EXPLAINER]),
  agents('locate', 'where is the code that deletes a note?', [EXPLAINER]),
  agents('polite-question', 'hello! could you tell me what app/store.py does?', [EXPLAINER], {
    keeps: ['app/store.py'],
  }),
  agents('review', 'review app/store.py for security problems', [REVIEWER], {
    keeps: ['app/store.py', 'security'],
  }),
  agents('tests', 'write unit tests for app/store.py', [TESTER], { keeps: ['app/store.py'] }),
  agents('release-notes', 'draft release notes from the git history', [CHANGELOG]),
  agents('small-edit', 'add a module docstring to app/store.py', [CODER], { keeps: ['app/store.py'] }),
  agents('steps-stay-together', 'find out why paging skips a note, fix it, and check that the fix works', [
    CODER,
  ]),
  agents('findable-not-asked', 'fix the bug in the search', [CODER]),
  agents('constraint', 'add a count() method to the store, and do not touch the README', [CODER], {
    keeps: ['count()', 'README'],
  }),
  agents('edit-spanish', 'añade anotaciones de tipo a app/store.py', [CODER], { keeps: ['app/store.py'] }),
  agents(
    'review-then-tests',
    'audit app/store.py for bugs and write tests for what the audit finds',
    [REVIEWER, TESTER],
    { ordered: true },
  ),
  agents(
    'independent-pair',
    'explain the architecture to a newcomer, and separately draft release notes from the git history',
    [EXPLAINER, CHANGELOG],
    { ordered: false },
  ),
  agents(
    'three-deliverables',
    'I need three things: a security review of app/store.py, an explanation of the project layout, and release notes from git',
    [REVIEWER, EXPLAINER, CHANGELOG],
    { ordered: false },
  ),
];
