import { describe, expect, test } from '@jest/globals';
import { Registry, hasScope, rateLimit, resource } from 'tercet';
import { eventually } from '../../../../tests/support/processes.js';
import { ERAS, connect, serve } from '../../../../tests/support/serving.js';
import { aTool, reading, wire } from '../../../../tests/support/wire.js';

const MARK = 'n://mark';

async function notes(options = {}) {
  const owners = { 1: 'ada', 2: 'bo' };
  const server = serve([
    resource({ uri: MARK, run: () => '' }),
    resource({ uri: 'n://admin', allow: hasScope('admin'), run: () => '' }),
    resource({
      uri: 'n://row/{id}',
      run: ({ id }, ctx) => (owners[id] === ctx.caller.id ? id : undefined),
      ...options,
    }),
  ]);
  let registry;
  await server.add({ provide: class {}, inject: [Registry], useFactory: (given) => (registry = given) });

  /** What the client hears of these updates. It is subscribed to a last one, which marks the end. */
  async function heard(client, ...uris) {
    for (const uri of uris) registry.updated(uri);
    await client.listTools();
    await new Promise(setImmediate);
    registry.updated(MARK);
    const all = [];
    while (all.at(-1) !== MARK) all.push((await client.nextNotification('resources/updated')).params.uri);
    return all.slice(0, -1);
  }
  async function as(id, era) {
    const client = await connect(server, { era, as: { id } });
    await client.subscribe(MARK);
    return client;
  }
  return { server, registry, owners, heard, as };
}

describe.each(ERAS)('a subscription, in %s', (era) => {
  test('hears of its own URI alone, as it spelt it, until it ends', async () => {
    const { as, heard } = await notes();
    const ada = await as('ada', era);
    expect(await heard(ada, 'n://row/1')).toEqual([]);
    const unsubscribe = await ada.subscribe('n://row/%31');
    expect(await heard(ada, 'n://row/1', 'n://row/2', 'n://row/11')).toEqual(['n://row/%31']);
    await unsubscribe();
    expect(await heard(ada, 'n://row/1')).toEqual([]);
  });

  test.each(['n://admin', 'n://row/2', 'n://row/3', 'n://none'])(
    'to %s, which is unreadable, is refused',
    async (uri) => {
      const { as, heard, owners } = await notes();
      const ada = await as('ada', era);
      await expect(ada.subscribe(uri)).rejects.toThrow(`Resource not found: ${uri}`);
      Object.assign(owners, { 2: 'ada', 3: 'ada' });
      expect(await heard(ada, uri)).toEqual([]);
    },
  );

  test('is silent while its row belongs to another', async () => {
    const { as, heard, owners } = await notes({ cache: { ttlMs: 60_000 } });
    const ada = await as('ada', era);
    await ada.subscribe('n://row/1');
    owners[1] = 'bo';
    expect(await heard(ada, 'n://row/1')).toEqual([]);
    owners[1] = 'ada';
    expect(await heard(ada, 'n://row/1')).toEqual(['n://row/1']);
  });

  test("does not use up the resource's rate limit", async () => {
    const { as, heard } = await notes({ use: rateLimit({ requests: 1, perMs: 60_000 }) });
    const ada = await as('ada', era);
    await ada.subscribe('n://row/1');
    await ada.readResource({ uri: 'n://row/1' });
    expect(await heard(ada, 'n://row/1')).toEqual(['n://row/1']);
  });

  test('has its resource watched while it holds, and not if it is refused', async () => {
    const events = [];
    const watch = (uri) => (events.push(`watch ${uri}`), () => events.push(`unwatch ${uri}`));
    const ada = await (await notes({ watch })).as('ada', era);
    await expect(ada.subscribe('n://row/2')).rejects.toThrow('not found');
    await ada.subscribe('n://row/1');
    expect(events).toEqual(['watch n://row/1']);
    await ada.close();
    await eventually(() => events[1] === 'unwatch n://row/1');
  });

  test('ends with its token', async () => {
    const { server } = await notes();
    const client = await wire(server, { era, as: {} });
    const response = await client.with({ as: { expiresAt: Date.now() + 300 } }).stream();
    expect(response.status).toBe(200);
    await reading(response).ended;
    expect((await client.request('tools/list')).status).toBe(200);
  });
});

test('a 2026 acknowledgement holds only what the caller can read', async () => {
  const client = await wire((await notes()).server, { as: {} });
  const { messages } = reading(await client.stream(['n://row/1', 'n://row/2', 'n://admin']));
  expect((await eventually(() => messages[0])).params.notifications.resourceSubscriptions).toEqual(['n://row/1']);
});

test('a 2025 stream that opens late gets what it missed, as far as its own credentials reach', async () => {
  const { server, registry } = await notes();
  const client = await wire(server, { era: '2025', as: { scopes: ['admin'] } });
  for (const uri of ['n://admin', MARK]) {
    await client.request('resources/subscribe', { uri });
    registry.updated(uri);
  }
  await server.add(aTool('late'));
  const { messages } = reading(await client.with({ as: {} }).stream());
  await eventually(() => messages.length >= 2);
  expect(messages.map(({ method, params }): string => params?.uri ?? method).toSorted()).toEqual([
    MARK,
    'notifications/tools/list_changed',
  ]);
});

test('a 2025 stream ends when its session goes on with other scopes', async () => {
  const client = await wire((await notes()).server, { era: '2025', as: { scopes: ['admin'] } });
  const { ended } = reading(await client.stream(['n://admin']));
  await client.with({ as: {} }).request('ping');
  await expect(ended).resolves.toBeUndefined();
});
