import assert from 'node:assert/strict';
import { activeChips, folderFor } from '../../../src/runtime/protocol/drafts.ts';

const folders = ['web', 'api', 'c++ lib'].map((name) => ({ name, path: `/p/${name}` }));
const state = (draft = {}, more = {}) => ({
  folders,
  workspace: '/p/web',
  bound: false,
  active: [],
  draft: { chips: [], ...draft },
  ...more,
});
const file = (folder) => ({ kind: 'file', label: 'a.ts', path: `${folder}/a.ts`, folder });

describe('the folder of a message', () => {
  for (const [text, name] of [
    ['fix src/index.ts', 'web'],
    ['fix api/src/index.ts', 'api'],
    ['fix API\\src\\index.ts', 'api'],
    ['at /p/api/src/index.ts:3', 'api'],
    ['fix src/index.ts in api.', 'api'],
    ['build c++ lib', 'c++ lib'],
    ['as web does, in api/src', 'api'],
    ['fix src/api/index.ts, api.ts and the rapid api-client', 'web'],
    ['api or c++ lib?', 'web'],
  ])
    it(`is ${name} for "${text}"`, () => assert.equal(folderFor(text, state()), `/p/${name}`));

  it("is the session's, else the one picked while it is open, else a chip's", () => {
    const draft = { chips: [file('/p/api')], folder: '/p/c++ lib' };
    assert.equal(folderFor('in api', state(draft, { bound: true })), '/p/web');
    assert.equal(folderFor('in web', state(draft)), '/p/c++ lib');
    assert.equal(folderFor('in web', state({ ...draft, folder: '/p/closed' })), '/p/api');
  });

  it('takes the active file only from that folder, and only once', () => {
    const active = [file('/p/web')];
    assert.deepEqual(activeChips('/p/web', state({}, { active })), active);
    assert.deepEqual(activeChips('/p/api', state({}, { active })), []);
    assert.deepEqual(activeChips('/p/web', state({ chips: [file('/p/web')] }, { active })), []);
  });
});
