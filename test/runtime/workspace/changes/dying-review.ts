/** Applies or undoes, and is killed at its nth chance: just before or just after a call that writes. */
import fs from 'node:fs';
import { openReview } from '../../../../src/runtime/workspace/changes/review.ts';
import { openFolder } from '../../../../src/runtime/workspace/folder.ts';
import { connect } from './fixture.ts';

const [home, root, action, nth] = process.argv.slice(2);
const { store, owner } = connect(home);
owner.id();

let chances = Number(nth);
const chance = () => chances-- || process.kill(process.pid, 'SIGKILL');
for (const name of ['mkdirSync', 'rmdirSync', 'unlinkSync', 'symlinkSync', 'writeFileSync', 'renameSync']) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (name === 'writeFileSync') chance();
    real(...args);
    chance();
  };
}
const { transaction } = store;
store.transaction = (work) => {
  const result = transaction(() => [work(), chance()][0]);
  chance();
  return result;
};
await openReview(store, await openFolder(root), owner)[action]({});
