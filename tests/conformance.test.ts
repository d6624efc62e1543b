import { afterAll, beforeAll, test } from '@jest/globals';
import { CONFORMANCE_NEEDS, CONFORMANCE_TIMEOUT_MS, REVISIONS, expectConformance } from './support/conformance.js';
import { type Example, startExample } from './support/examples.js';
import { describeWith } from './support/needs.js';

describeWith(CONFORMANCE_NEEDS)('the official conformance suite', () => {
  let everything: Example;

  beforeAll(async () => {
    everything = await startExample('everything');
  }, 120_000);

  afterAll(() => everything.stop());

  test.each(REVISIONS)(
    'passes for %s',
    (revision) => expectConformance(everything.url, revision),
    CONFORMANCE_TIMEOUT_MS,
  );
});
