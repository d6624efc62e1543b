import { afterAll, beforeAll, test } from '@jest/globals';
import { type Balancer, balance } from '../support/balancer.js';
import { CONFORMANCE_NEEDS, CONFORMANCE_TIMEOUT_MS, REVISIONS, expectConformance } from '../support/conformance.js';
import { ROOT, describeWith } from '../support/needs.js';
import { type Running, start, urlOf } from '../support/processes.js';
import { REDIS_NEEDS, TestRedis } from '../support/redis.js';

describeWith({ ...CONFORMANCE_NEEDS, ...REDIS_NEEDS })('the conformance suite, over three replicas', () => {
  const replicas: Running[] = [];
  let redis: TestRedis;
  let balancer: Balancer;

  beforeAll(async () => {
    redis = await TestRedis.start();
    balancer = await balance([]);
    // One by one, as each builds the example.
    while (replicas.length < 3) {
      const env = { PORT: '0', REDIS_URL: redis.url };
      replicas.push(start(process.execPath, ['scripts/start.mjs', 'everything'], { cwd: ROOT, env }));
      balancer.targets.push(await urlOf(replicas.at(-1)!, 100_000));
    }
  }, 300_000);

  afterAll(async () => {
    await balancer.close();
    await Promise.all(replicas.map((replica) => replica.stop()));
    await redis.remove();
  }, 60_000);

  test.each(REVISIONS)(
    'passes for %s',
    (revision) => expectConformance(balancer.url, revision),
    CONFORMANCE_TIMEOUT_MS,
  );
});
