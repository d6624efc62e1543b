import { afterAll, beforeAll, test } from '@jest/globals';
import { CONFORMANCE_NEEDS, CONFORMANCE_TIMEOUT_MS, REVISIONS, expectConformance } from './support/conformance.js';
import { ROOT, describeWith } from './support/needs.js';
import { type Running, start, urlOf } from './support/processes.js';

describeWith(CONFORMANCE_NEEDS)('the official conformance suite', () => {
  let everything: Running;
  let url: string;

  beforeAll(async () => {
    everything = start(process.execPath, ['scripts/start.mjs', 'everything'], {
      cwd: ROOT,
      env: { PORT: '0', REDIS_URL: '' },
    });
    url = await urlOf(everything, 100_000);
  }, 120_000);

  afterAll(() => everything.stop());

  test.each(REVISIONS)('passes for %s', (revision) => expectConformance(url, revision), CONFORMANCE_TIMEOUT_MS);
});
