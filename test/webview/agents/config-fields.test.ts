import assert from 'node:assert/strict';
import { fieldsOf, parse, spell } from '../../../src/webview/agents/config-fields.ts';

const fieldOf = (property, given = {}) =>
  fieldsOf(
    { properties: { x: property }, $defs: { Size: { enum: ['s', 'm'] }, Loop: { $ref: '#/$defs/Loop' } } },
    given,
  )[0];

describe("a settings form's fields", () => {
  for (const [property, control, value] of [
    [{ type: 'string' }, 'text', ' 007 '],
    [{ type: 'string' }, 'paragraph', 'two\nlines'],
    [{ type: ['integer', 'null'] }, 'number', -3],
    [{ type: 'number' }, 'number', 1e-7],
    [{ anyOf: [{ type: 'number' }, { type: 'null' }] }, 'number', 0.5],
    [{ type: 'array', items: { type: 'string' } }, 'lines', ['a, b', 'c']],
    [{ type: 'array', items: { type: 'string' } }, 'json', ['a\nb']],
    [{ type: 'array', items: { type: 'string' } }, 'json', [' a', '']],
    [{ type: ['string', 'number'] }, 'json', '5'],
    [{ $ref: '#/$defs/Loop' }, 'json', { a: [1] }],
    [true, 'json', null],
  ]) {
    it(`give ${JSON.stringify(value)} back unchanged from a ${control} control`, () => {
      const field = fieldOf(property, { x: value });
      assert.equal(field.control, control);
      assert.deepEqual(parse(field, spell(field, value)), value);
    });
  }

  it('offer the choices of an enum, a reference or titled constants, with their types', () => {
    const choices = (property) => fieldOf(property).choices.map(({ label, value }) => [label, value]);
    assert.deepEqual(choices({ enum: [1, '1', ''] }), [
      ['1', 1],
      ['1', '1'],
      ['""', ''],
    ]);
    assert.deepEqual(choices({ type: 'array', items: { $ref: '#/$defs/Size' } }), [
      ['s', 's'],
      ['m', 'm'],
    ]);
    assert.deepEqual(choices({ oneOf: [{ const: 0, title: 'Off' }, { const: 1 }] }), [
      ['Off', 0],
      ['1', 1],
    ]);
  });

  it('refuse a number that could be read in two ways, and take an empty field as unset', () => {
    const field = fieldOf({ type: 'number' });
    for (const text of ['1,500', '0x10', '1 000', 'many', '1e999'])
      assert.throws(() => parse(field, text), /Write a number/);
    assert.equal(parse(field, ' '), undefined);
    assert.equal(parse(fieldOf({ type: 'string', default: 'a' }), ''), '');
  });

  it('are labelled in words, and required only where there is no default', () => {
    const properties = { max_words: {}, testDir: { default: 't' }, x: { title: 'Own' } };
    assert.deepEqual(
      fieldsOf({ properties, required: ['max_words', 'testDir'] }, {}).map(({ label, required }) => [
        label,
        required,
      ]),
      [
        ['Max words', true],
        ['Test dir', false],
        ['Own', false],
      ],
    );
  });
});
