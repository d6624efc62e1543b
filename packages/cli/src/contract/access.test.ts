import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { allOf, anyOf, hasScope, isReadOnly, tool } from 'tercet';
import { accessOf, newWays } from './access.js';

const SCOPES = ['a', 'b', 'c', 'd'];
const CALLERS = Array.from({ length: 16 }, (_, bits) => ({
  id: 'x',
  scopes: SCOPES.filter((_s, at) => bits & (1 << at)),
}));

const { rule } = fc.letrec((tie) => ({
  rule: fc.oneof(
    { maxDepth: 3 },
    fc.subarray(SCOPES, { minLength: 1, maxLength: 2 }).map((scopes) => hasScope(...scopes)),
    fc.constant(isReadOnly),
    ...[anyOf, allOf].map((combine) =>
      fc.array(tie('rule'), { minLength: 1, maxLength: 3 }).map((rules) => combine(...rules)),
    ),
  ),
}));
const capability = fc
  .record({ allow: fc.array(rule, { maxLength: 2 }), readOnly: fc.boolean() })
  .map((options) => tool({ name: 't', description: 't', run() {}, ...options }));

test('access counts as widened exactly when some caller gains it', () => {
  const allows = (each, caller) => each.allow.every((one) => one(caller, each));
  const property = fc.property(capability, capability, (before, after) => {
    const opened = newWays(...[before, after].map((each) => accessOf(each, () => undefined)));
    expect(opened.length > 0).toBe(CALLERS.some((caller) => allows(after, caller) && !allows(before, caller)));
  });
  fc.assert(property, { seed: 4, numRuns: 1000 });
});
