import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { describeWith } from '../support/needs.js';
import { eventually } from '../support/processes.js';
import { REDIS_NEEDS } from '../support/redis.js';
import { ERAS, textOf } from '../support/serving.js';
import { Cluster, answer, clientOf, fresh, send, startTask } from './cluster.js';

const thrice = async <T>(action: () => Promise<T>): Promise<T[]> => [await action(), await action(), await action()];

describeWith(REDIS_NEEDS)('three replicas behind a round-robin balancer', () => {
  let cluster: Cluster;

  beforeAll(async () => {
    cluster = await Cluster.start(3, { LIMITS: JSON.stringify({ rate: { requests: 300, perMs: 600_000 } }) });
  }, 90_000);

  afterAll(() => cluster.stop());

  describe.each(ERAS)('in %s', (era) => {
    test('one client is served by all of them', async () => {
      const { call } = await clientOf(cluster.url, era);
      expect(new Set(await thrice(() => call('pid'))).size).toBe(3);
    });

    test('a write drops the cached value on each before it answers', async () => {
      const { call, read } = await clientOf(cluster.url, era);
      const id = fresh();
      for (let round = 1; round <= 10; round++) {
        await call('set', { id, value: `v${round}` });
        expect([...(await thrice(() => read(id))), ...(await thrice(() => read(id)))]).toEqual(
          Array(6).fill(`v${round}`),
        );
      }
      expect(cluster.events(id)).toHaveLength(30);
    });

    test('a subscriber hears once of a change on any of them, until it unsubscribes', async () => {
      const { call, subscribe, next, heard } = await clientOf(cluster.url, era);
      const [id, marker] = [fresh(), fresh()];
      const unsubscribe = await subscribe(`shop://items/${id}`);
      await subscribe(`shop://items/${marker}`);
      await thrice(async () => [await call('set', { id, value: 'x' }), await next('resources/updated')]);
      await unsubscribe();
      await thrice(() => call('set', { id, value: 'y' }));
      await call('set', { id: marker, value: 'y' });
      await next('resources/updated');
      expect(heard('resources/updated').map(({ params }) => params!.uri)).toEqual(
        [id, id, id, marker].map((each) => `shop://items/${each}`),
      );
    });

    test("a provider's change reloads each, and only callers whose list changed hear of it", async () => {
      const admin = await clientOf(cluster.url, era, { as: 'admin' });
      const other = await clientOf(cluster.url, era);
      const id = `${fresh()}_admin`;
      await other.subscribe(`shop://items/${id}`);
      await other.call('install', { id });
      await admin.next('tools/list_changed');
      expect(await thrice(() => admin.call(`plugin_${id}`))).toEqual(Array(3).fill(`plugin_${id}`));
      await other.call('set', { id, value: 'x' });
      await other.next('resources/updated');
      expect(other.heard('tools/list_changed')).toEqual([]);
    });

    test('what one of them adds is announced on the streams of all', async () => {
      const clients = await Promise.all(cluster.balancer.targets.map((url) => clientOf(url, era)));
      await clients[0]!.call('add_here', { id: `added_${fresh()}` });
      for (const { next } of clients) await expect(next('tools/list_changed')).resolves.toBeDefined();
    });

    test('a handler that asks twice runs once, and its progress arrives', async () => {
      const { client } = await clientOf(cluster.url, era, { elicit: [{ word: 'one' }, { word: 'two' }] });
      const id = fresh();
      const progress: unknown[] = [];
      const options = { onprogress: ({ message }: { message?: string }) => progress.push(message) };
      const call: any = client.callTool.bind(client);
      const result = await call(
        { name: 'interview', arguments: { id } },
        ...(era === '2025' ? [undefined] : []),
        options,
      );
      expect(textOf(result)).toBe('one two');
      expect(cluster.events(id)).toEqual(['start']);
      expect(progress).toContain('Halfway');
    });

    test.each([
      ['hold', ''],
      ['interview', '-held'],
    ])('cancelling %s reaches the replica that runs it', async (name, suffix) => {
      const { client } = await clientOf(cluster.url, era, { elicit: { word: 'one' } });
      const id = fresh();
      const cancel = new AbortController();
      const call: any = client.callTool.bind(client);
      const params = { name, arguments: { id, value: 'hold' } };
      const calling = call(params, ...(era === '2025' ? [undefined] : []), { signal: cancel.signal });
      await cluster.runner(id + suffix);
      cancel.abort();
      await expect(calling).rejects.toThrow();
      await eventually(() => cluster.events(id).includes('abort'));
    });

    test('rateLimit counts over all of them, for each caller', async () => {
      const { call } = await clientOf(cluster.url, era);
      const results = await Promise.all(Array.from({ length: 9 }, () => call('limited')));
      expect(results.filter((text) => text === 'ok')).toHaveLength(4);
      expect(results.filter((text) => text.includes('Rate limit'))).toHaveLength(5);
      expect(await (await clientOf(cluster.url, era)).call('limited')).toBe('ok');
    });
  });

  test('limits.rate counts over all of them', async () => {
    const as = fresh();
    const statuses: number[] = [];
    for (let round = 0; round < 31; round++) {
      const responses = await Promise.all(Array.from({ length: 10 }, () => send(cluster.url, as, 'prompts/list')));
      statuses.push(...responses.map(({ status }) => status));
    }
    expect(statuses).toEqual([...Array(300).fill(200), ...Array(10).fill(429)]);
  });

  test('a session has one log level and one owner on all of them, and ends on all', async () => {
    const as = fresh();
    const { client, call, heard, leave } = await clientOf(cluster.url, '2025', { as });
    await client.setLoggingLevel('error');
    await thrice(() => call('chatter'));
    expect(heard('message').map(({ params }) => params!.data)).toEqual(['loud', 'loud', 'loud']);

    const session = client.transport!.sessionId!;
    const ping = (token: string) => async () => {
      const headers = {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        'mcp-session-id': session,
      };
      const body = JSON.stringify({ jsonrpc: '2.0', id: 'ping', method: 'ping' });
      return (await fetch(cluster.url, { method: 'POST', headers, body })).status;
    };
    expect(await thrice(ping(as))).toEqual([200, 200, 200]);
    expect(await thrice(ping('stranger'))).toEqual([404, 404, 404]);
    await leave();
    expect(await thrice(ping(as))).toEqual([404, 404, 404]);
  });

  test('a parked call resumes once, and only for its caller', async () => {
    const [as, id] = [fresh(), fresh()];
    const call = { name: 'interview', arguments: { id } };
    const { requestState } = (await send(cluster.url, as, 'tools/call', call)).result;
    const retry = (token: string, state = requestState) =>
      send(cluster.url, token, 'tools/call', { ...call, requestState: state, inputResponses: { first: answer('a') } });
    const refused = [...(await thrice(() => retry('stranger'))), await retry(as, 'nobody.home')];
    expect(refused.map(({ error }) => error.code)).toEqual(Array(4).fill(-32602));
    const racing = await Promise.all([retry(as), retry(as), retry(as)]);
    expect(racing.filter(({ result }) => result?.inputRequests.second)).toHaveLength(1);
    expect(racing.filter(({ error }) => error?.code === -32602)).toHaveLength(2);
    expect(cluster.events(id)).toEqual(['start']);
  });

  test('a task runs once, and each shows its progress and result to its owner alone', async () => {
    const task = await startTask(cluster.url, 'job');
    await eventually(async () => (await task.request('get')).result.statusMessage === 'Holding (1/2)');
    for (const method of ['tasks/get', 'tasks/cancel', 'tasks/update']) {
      const { error } = await send(cluster.url, 'stranger', method, { taskId: task.taskId, inputResponses: {} });
      expect(error.code).toBe(-32602);
    }
    cluster.release(task.id);
    await task.reaches('completed');
    await task.request('cancel');
    for (const { result } of await thrice(() => task.request('get'))) expect(textOf(result.result)).toBe('released');
    expect(cluster.events(task.id)).toEqual(['start', 'end']);
  });

  test.each([0, 1, 2])('a task is answered and cancelled through replica %d', async (index) => {
    const url = cluster.balancer.targets[index]!;
    const task = await startTask(url, 'interview_job');
    for (const key of ['first', 'second']) {
      expect(Object.keys((await task.reaches('input_required')).inputRequests)).toEqual([key]);
      await task.request('update', { inputResponses: { [key]: answer(key) } });
    }
    expect(textOf((await task.reaches('completed')).result)).toBe('first second');

    const held = await startTask(url, 'safe_job');
    await cluster.runner(held.id);
    await held.request('cancel');
    await eventually(() => cluster.events(held.id).includes('abort'));
    expect((await held.request('get')).result.status).toBe('cancelled');
    expect(cluster.events(held.id)).toEqual(['start', 'abort']);
  });

  test.each([
    ['another name', () => ({ NAME: 'shop:other' })],
    ['another database', () => ({ REDIS_URL: `${cluster.redis.url}/3` })],
  ])('a server with %s shares nothing with them', async (_title, env) => {
    const other = await cluster.spawn(env());
    const [as, id, marker] = [fresh(), fresh(), fresh()];
    const here = await clientOf(cluster.url, '2025', { as });
    const there = await clientOf(other.url, '2026', { as });
    for (const each of [id, marker]) await there.subscribe(`shop://items/${each}`);
    await here.call('set', { id, value: 'x' });
    await there.call('set', { id: marker, value: 'x' });
    expect((await there.next('resources/updated')).params!.uri).toBe(`shop://items/${marker}`);

    for (let count = 0; count < 5; count++) await here.call('limited');
    expect(await there.call('limited')).toBe('ok');

    const headers = { authorization: `Bearer ${as}`, 'mcp-session-id': here.client.transport!.sessionId! };
    expect((await fetch(other.url, { headers })).status).toBe(404);

    const task = await startTask(other.url, 'job', as);
    expect((await cluster.runner(task.id)).pid).toBe(other.pid);
    expect((await send(cluster.url, as, 'tasks/get', { taskId: task.taskId })).error.code).toBe(-32602);
    cluster.release(task.id);
    expect(await other.stop()).toBe(0);
  });

  test("keys carry the format version and the server's name, and all but the queue's expire", async () => {
    await (await clientOf(cluster.url, '2025')).call('pid');
    const task = await startTask(cluster.url, 'job');
    const keys: string[] = await cluster.redis.command('keys', '*');
    const kinds = keys.map((key) => /^tercet:1:shop(?:%3Aother)?:(\w+):/.exec(key)?.[1]);
    expect(new Set(kinds)).toEqual(new Set(['queue', 'rate', 'session', 'task']));
    for (const key of keys.filter((each) => !each.includes(':queue:')))
      expect(await cluster.redis.command('pttl', key)).toBeGreaterThan(0);
    cluster.release(task.id);
  });
});
