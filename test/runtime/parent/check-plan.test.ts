import assert from 'node:assert/strict';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { planGrammar, planSchema, readPlan } from '../../../src/runtime/parent/check-plan.ts';
import { planExamples } from '../../../src/runtime/parent/prompts.ts';

const choices = { bundles: ['coder', 'code-reviewer', 'repo-explainer', 'test-writer'], dynamicRoles: false };
const validator = (schema) => new Ajv2020({ strict: false }).compile(schema);
const examples = planExamples(choices.bundles).match(/^\{.*/gm);
const [chat, one, two] = examples.map((line) => JSON.parse(line));
const waiting = (agent, ...depends_on) => ({ ...agent, depends_on });

describe("the plan's schema and grammar", () => {
  it('take every example that the parent is shown, with fields in the same order', () => {
    for (const line of examples) {
      const plan = JSON.parse(line);
      assert.deepEqual(readPlan(line, choices), plan);
      assert.ok(validator(planSchema(choices))(plan) && validator(planGrammar(choices))(plan), line);
    }
    const { required, properties } = planSchema(choices);
    assert.deepEqual(
      [Object.keys(one), Object.keys(one.agents[0])],
      [required, properties.agents.items.required],
    );
  });

  it('leave a small model no way to make its usual faults', () => {
    const faults = [
      { ...chat, agents: one.agents },
      { ...chat, reply: null },
      { ...one, agents: [waiting(one.agents[0], 'app')] },
      { ...one, agents: [{ ...one.agents[0], id: 'server.py' }] },
      { ...two, agents: [two.agents[0], waiting(two.agents[1], 'README.md')] },
      { ...one, reason: 'x'.repeat(201) },
    ];
    const { $defs } = planGrammar(choices);
    const [fits, fitsLater] = [planGrammar(choices), $defs.later].map(validator);
    // In a grammar, `prefixItems` is the whole array. To a validator it is only its start.
    const allowed = (plan) => fits(plan) && plan.agents.slice(1).every((agent) => fitsLater(agent));
    assert.deepEqual(faults.filter(allowed), []);
  });

  it('show no example of an agent that is not installed', () => {
    assert.doesNotMatch(planExamples(['support']), /"bundle":"(?!A-LISTED-NAME)/);
  });
});
