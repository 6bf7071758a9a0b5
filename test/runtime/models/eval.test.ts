import assert from 'node:assert/strict';
import path from 'node:path';
import { faultInFolder, faultInPlan, folderFor, tryPlan, tryTask } from '../../../eval/harness.ts';
import { PLANS } from '../../../eval/plans.ts';
import { TASKS } from '../../../eval/tasks.ts';
import { call } from '../../support/model-server.ts';
import { builtRoot, closeAll, plan, startWorld } from '../../support/runtime.ts';
import { put } from '../../support/scratch.ts';

const named = (cases, wanted) => cases.find(({ name }) => name === wanted);
const subjectOn = async (script) => ({
  cli: path.join(await builtRoot(), 'dist/cli.js'),
  env: (await startWorld(script)).env,
});

describe('the evaluation harness', () => {
  afterEach(closeAll);

  for (const task of TASKS)
    it(`fails "${task.name}" untouched, and passes its solution`, () => {
      const folder = folderFor(task);
      assert.ok(faultInFolder(task, folder));
      put(folder, task.solution);
      assert.equal(faultInFolder(task, folder), null);
    });

  it('fails tests that assert nothing', () => {
    const task = named(TASKS, 'write-tests');
    assert.match(
      faultInFolder(task, folderFor({ files: { ...task.files, 'clamp.test.js': '' } })),
      /planted bug/,
    );
  });

  it('grades the team, its order and the wording of its intents', () => {
    const grade = (name, ...agents) =>
      faultInPlan(named(PLANS, name), { decision: 'agents', agents: plan(...agents).json.agents });
    const [review, tests] = [
      { id: 'a', bundle: 'code-reviewer' },
      { id: 'b', bundle: 'test-writer' },
    ];
    assert.equal(grade('review-then-tests', review, { ...tests, depends_on: ['a'] }), null);
    assert.equal(grade('review-then-tests', review, tests), 'a missing dependency');
    assert.equal(grade('tests', review, tests), 'chose code-reviewer, test-writer');
    assert.equal(grade('tests', tests), 'no intent keeps "app/store.py"');
    assert.equal(grade('greeting', tests), 'agents instead of chat');
  });

  it('stops a planning case at the plan', async () => {
    const script = {
      decide: [plan({ id: 'a', bundle: 'repo-explainer' })],
      agents: { a: () => ({ stall: true }) },
    };
    const { problem, steps, tokens } = await tryPlan(await subjectOn(script), named(PLANS, 'explain'));
    assert.deepEqual([problem, steps, tokens > 0], [null, 1, true]);
  });

  it('fails a task that outlasts its steps', async () => {
    const subject = await subjectOn({
      decide: [plan({ id: 'a' })],
      agents: { a: ({ results }) => (results.length ? { stall: true } : call('list_files')) },
    });
    const { problem, steps } = await tryTask({ ...subject, maxSteps: 2 }, named(TASKS, 'rename'));
    assert.deepEqual([problem, steps], ['no answer in 2 steps', 2]);
  });

  it('passes a task by its files, and not by what the model claims', async () => {
    const task = named(TASKS, 'new-function');
    const write = call('write_file', { path: 'slug.js', content: task.solution['slug.js'] });
    const subject = await subjectOn({
      decide: () => plan({ id: 'a' }),
      agents: { a: [write, 'Done.', 'Done.'] },
    });
    const [done, claimed] = [await tryTask(subject, task), await tryTask(subject, task)];
    assert.deepEqual([done.problem, done.steps, claimed.problem], [null, 3, 'the hidden check failed']);
  });
});
