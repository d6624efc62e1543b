import { expect, test } from '@jest/globals';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import fc from 'fast-check';
import { toPlain } from './index.js';

class User {
  name = 'ann';
  @Exclude() password = 'secret';
}

test('what JSON lacks is written as JSON', () => {
  const value = {
    big: 10n,
    at: new Date(0),
    url: new URL('a://b'),
    map: new Map([[1, new Set([2n])]]),
    bytes: Buffer.from('hi'),
    nan: NaN,
    list: [undefined],
    gone: undefined,
    run() {},
  };
  expect(toPlain(value)).toStrictEqual({
    big: '10',
    at: '1970-01-01T00:00:00.000Z',
    url: 'a://b',
    map: { 1: ['2'] },
    bytes: 'aGk=',
    nan: null,
    list: [null],
  });
});

test('JSON comes back the same', () => {
  fc.assert(
    fc.property(fc.json(), (text) => {
      expect(JSON.stringify(toPlain(JSON.parse(text)))).toBe(text);
    }),
    { seed: 4, numRuns: 300, examples: [['{"__proto__":{"a":1},"constructor":2}']] },
  );
});

test('@Exclude holds when inherited, nested, behind toJSON and on a row typed by @Type', () => {
  class Admin extends User {
    toJSON() {
      return { name: this.name, password: this.password };
    }
  }
  class Team {
    @Type(() => User) members = [{ name: 'bo', password: 'secret' }];
  }
  expect(toPlain({ a: [new Map([['k', new User()]])], b: new Admin(), c: new Team() })).toEqual({
    a: [{ k: { name: 'ann' } }],
    b: { name: 'ann' },
    c: { members: [{ name: 'bo' }] },
  });
});

test('a class with @Exclude shows only what it exposes, and so do its subclasses', () => {
  @Exclude()
  class Card {
    @Expose({ name: 'last4' }) @Transform(({ value }) => value.slice(-4)) number = '12345678';
    @Expose({ groups: ['admin'] }) limit = 5;
    cvc = '123';
    @Expose() get kind() {
      return 'visa';
    }
  }
  class Gold extends Card {
    pin = 1;
  }
  expect(toPlain(new Gold())).toEqual({ last4: '5678', kind: 'visa' });
});

test("an input's transforms do not run again when it is returned", () => {
  class Input {
    @Transform(({ value }) => value.split(',')) tags = ['a'];
  }
  expect(toPlain(new Input())).toEqual({ tags: ['a'] });
});

test('a cycle is an error, and a repeat is not', () => {
  const shared = { list: [] };
  expect(toPlain([shared, shared])).toEqual([{ list: [] }, { list: [] }]);
  shared.list.push(shared);
  expect(() => toPlain(shared)).toThrow('holds itself');
});
