import { inspect } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { type BackendHost, Log, type LogEntry, type Signal } from 'tercet';
import { redis } from 'tercet/redis';
import { describeWith } from '../../../tests/support/needs.js';
import { eventually } from '../../../tests/support/processes.js';
import { REDIS_NEEDS, REDIS_PASSWORD, TestRedis } from '../../../tests/support/redis.js';
import { afterTest, serve } from '../../../tests/support/serving.js';
import { addressOf } from './address.js';

test.each([
  [undefined, 'the URL is empty'],
  [' \n', 'the URL is empty'],
  ['127.0.0.1:6379', 'write the URL like'],
  ['http://:secret@127.0.0.1', 'write the URL like'],
  ['redis://:secret@127.0.0.1/first', 'write the URL like'],
  ['redis://:sec/secret@127.0.0.1', 'percent-encode'],
  ['redis://user:12#secret@127.0.0.1', 'percent-encode'],
  ['redis://user:12?secret@127.0.0.1', 'percent-encode'],
  ['redis://:secret%@127.0.0.1', 'percent-encode'],
  ['redis://:secret%ff@127.0.0.1', 'percent-encode'],
])('the URL %j is refused, and not repeated', (url, fault) => {
  expect(() => addressOf(url, 'notes')).toThrow(fault);
  expect(() => addressOf(url, 'notes')).not.toThrow('secret');
});

test("no server's prefix starts with another's", () => {
  const name = fc.string({ unit: fc.constantFrom('a', ':', '%', '3', 'A', 'é'), minLength: 1, maxLength: 4 });
  const prefix = (each: string) => `${addressOf('redis://127.0.0.1', each).keys}:`;
  fc.assert(
    fc.property(name, name, (one, other) => prefix(one).startsWith(prefix(other)) === (one === other)),
    { seed: 1, numRuns: 2000 },
  );
});

describeWith(REDIS_NEEDS)('the Redis backend', () => {
  let server: TestRedis;

  beforeAll(async () => {
    server = await TestRedis.start();
  });

  afterAll(() => server.remove());

  async function replica(host: Partial<BackendHost> = {}) {
    const backend = redis(`${server.url}\r\n`, { timeoutMs: 1500 });
    await backend.start({
      name: 'unit',
      log: new Log(),
      hasTasks: false,
      hasTool: () => true,
      receive() {},
      resync() {},
      ...host,
    } as BackendHost);
    afterTest(() => backend.stop());
    return backend;
  }

  test.each([
    ['a wrong password', () => `redis://:secret@127.0.0.1:${server.port}`, 'WRONGPASS'],
    ['no password', () => `redis://127.0.0.1:${server.port}`, 'NOAUTH'],
    ['a database that is not there', () => `${server.url}/99`, 'out of range'],
  ])('%s stops the boot, and no password shows', async (_title, url, fault) => {
    const log: LogEntry[] = [];
    const booting = serve([], { backend: redis(url()), log: { level: 'debug', write: (entry) => log.push(entry) } });
    const error = await booting.start().catch((thrown: Error) => thrown);
    expect(error?.message).toContain(fault);
    expect(inspect([error, log, booting.options], { depth: null })).not.toMatch(/secret|sample.{1,3}pass/);
  });

  test('says so when the password has changed, and is back when it is restored', async () => {
    const log: LogEntry[] = [];
    const backend = await replica({ log: new Log({ write: (entry) => log.push(entry) }) });
    const admin = server.client();
    afterTest(() => admin.disconnect());
    await admin.config('SET', 'requirepass', 'another');
    for (const type of ['normal', 'pubsub']) await admin.call('client', 'kill', 'type', type);
    await eventually(async () =>
      ((await admin.call('acl', 'log')) as unknown[][]).some((entry) => Number(entry[1]) > 8),
    );
    expect(backend.healthy).toBe(false);
    await admin.config('SET', 'requirepass', REDIS_PASSWORD);
    await eventually(() => backend.healthy);
    expect(log.map(({ message }) => message.split('.')[0])).toEqual([
      'Redis is unreachable',
      'Redis refuses this replica',
      'Redis is reachable again',
    ]);
    expect(inspect(log, { depth: null })).not.toMatch(/sample.{1,3}pass/);
  });

  test('serves one server', async () => {
    const backend = redis(server.url);
    await serve([], { backend }).start();
    await expect(serve([], { backend }).start()).rejects.toThrow('once for each');
    expect(backend.healthy).toBe(true);
  });

  test('delivers broadcasts to the others in order, and passes over what it cannot read', async () => {
    const [own, others]: [Signal[], Signal[]] = [[], []];
    const sender = await replica({ receive: (signal) => own.push(signal) });
    await replica({ receive: (signal) => others.push(signal) });
    for (const text of ['not JSON', 'null', '{}']) await server.command('publish', 'tercet:1:unit:db0:all', text);
    const signals = Array.from({ length: 500 }, (_, index) => ({ type: `signal ${index}` }));
    await Promise.all(signals.map((signal) => sender.broadcast(signal)));
    await eventually(() => others.length === signals.length);
    expect([own, others]).toEqual([[], signals]);
  });

  test('a broadcast resolves only once the others have taken it', async () => {
    let taken = 0;
    const [sender] = [
      await replica(),
      await replica({ receive: () => taken++ }),
      await replica({ receive: () => taken++ }),
    ];
    await sender.broadcast({ type: 'first' });
    await eventually(() => taken === 2);
    for (let sent = 2; sent <= 500; sent++) {
      await sender.broadcast({ type: 'next' });
      expect(taken).toBe(2 * sent);
    }
  });

  test('ends an ask that fails, or that only a monitor hears', async () => {
    const asker = await replica();
    const failing = await replica({ answer: () => Promise.reject(new Error('No')) });
    await expect(asker.ask(failing.replica, { type: 'any' })).rejects.toThrow('no answer');
    expect(await asker.ask('nobody', { type: 'any' })).toBeUndefined();

    const monitor = server.client();
    afterTest(() => monitor.disconnect());
    await monitor.psubscribe('*');
    await expect(asker.ask('nobody', { type: 'any' })).rejects.toThrow('no answer');
  });

  test('keeps the window of a rate to the millisecond', async () => {
    const backend = await replica();
    const rate = { requests: 1, perMs: 60_900.5 };
    const before = Date.now();
    const waits = [await backend.consume('key', rate), await backend.consume('key', rate)];
    expect(waits[0]).toBe(0);
    expect(waits[1]).toBeLessThanOrEqual(60_901);
    expect(waits[1]).toBeGreaterThanOrEqual(60_899 - (Date.now() - before));
    expect(await server.command('keys', 'tercet:1:unit:rate:*')).toHaveLength(1);
  });

  test('a session is what its writes add up to', async () => {
    const sessions = (await replica()).sessions!;
    const field = fc.constantFrom('owner', 'uri a', 'uri é', 'constructor', '');
    const writes = fc.array(fc.dictionary(field, fc.option(fc.string())), { maxLength: 5 });
    await fc.assert(
      fc.asyncProperty(writes, async (changes) => {
        await sessions.delete('id');
        for (const change of changes) await sessions.write('id', change, 60_000);
        const left = Object.entries(Object.assign({}, ...changes)).filter(([, value]) => value !== null);
        expect(await sessions.read('id')).toEqual(left.length > 0 ? Object.fromEntries(left) : undefined);
      }),
      { seed: 1 },
    );
  });

  test('a task that expires is aborted and gone, and a burst of progress is few writes', async () => {
    let signal: AbortSignal | undefined;
    const { tasks } = await replica({
      async runTask(_job, handle) {
        for (let step = 1; step <= 10_000; step++) void handle.status(`Step ${step}`);
        signal = handle.signal;
        await new Promise((resolve) => handle.signal.addEventListener('abort', resolve));
        await handle.complete({});
      },
    });
    await server.command('config', 'resetstat');
    await tasks.create({ taskId: 'brief', owner: 'ada', tool: 'job', ttlMs: 4000, pollIntervalMs: 1 } as never);
    await eventually(async () => (await tasks.get('brief', 'ada'))?.statusMessage === 'Step 10000');
    expect(Number(/cmdstat_eval:calls=(\d+)/.exec(await server.command('info', 'commandstats'))![1])).toBeLessThan(20);
    await eventually(async () => signal?.aborted && !(await tasks.get('brief', 'ada')));
    await eventually(async () => (await server.command('exists', 'tercet:1:unit:queue:1')) === 0);
  });
});
