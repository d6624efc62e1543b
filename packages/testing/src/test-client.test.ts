import { describe, expect, test } from '@jest/globals';
import { Client as Client2026 } from '@modelcontextprotocol/client';
import { Client as Client2025 } from '@modelcontextprotocol/sdk/client/index.js';
import { IsString } from 'class-validator';
import { Inject, Service, Tool, bearerTokens, config, token } from 'tercet';
import { testClient } from 'tercet/testing';
import { ERAS, connect, serve, textOf } from '../../../tests/support/serving.js';
import { aTool } from '../../../tests/support/wire.js';

const Database = token<{ name: string }>('Database');
const FORM = { type: 'object', properties: { name: { type: 'string' }, action: { type: 'string' } } };

class Settings {
  @IsString() region!: string;
}

function shop() {
  const events = [];
  @Service()
  class Mailer {
    name = 'smtp';
    onStart = () => events.push('mailer started');
  }
  @Service()
  class Shop {
    constructor(
      @Inject(Database) readonly database: { name: string },
      readonly mailer: Mailer,
      readonly settings: Settings,
    ) {}
    onStop = () => events.push('shop stopped');

    @Tool('Names its parts') parts() {
      return `${this.database.name} ${this.mailer.name} ${this.settings.region}`;
    }
  }
  const database = { provide: Database, useFactory: () => (events.push('connected'), { name: 'postgres' }) };
  const overrides = [
    { provide: Database, useValue: { name: 'memory' } },
    { provide: Mailer, useValue: { name: 'outbox' } },
    { provide: Settings, useValue: { region: 'test' } },
  ];
  return { events, Shop, Mailer, database, overrides };
}

describe.each(ERAS)('testClient, in %s', (era) => {
  test("is that era's own SDK client", async () => {
    expect(await connect(serve([]), { era })).toBeInstanceOf(era === '2025' ? Client2025 : Client2026);
  });

  test('calls as whom it is told to, with no token, beside other callers', async () => {
    const options = { authenticate: bearerTokens([{ token: 't', id: 'x' }]), http: { path: '/rpc' } };
    const server = serve([aTool('me', (_, ctx) => ctx.caller)], options);
    const clients = await Promise.all(
      [{ id: 'ada', tenant: 't' }, undefined].map((as) => connect(server, { era, as })),
    );
    expect(
      await Promise.all(clients.map(async (client) => (await client.callTool({ name: 'me' })).structuredContent)),
    ).toEqual([
      { id: 'ada', tenant: 't', scopes: [] },
      { id: 'local', scopes: [] },
    ]);
  });

  test('overrides run in a fresh server that closes with the client, where what they replace never runs', async () => {
    const { events, Shop, Mailer, database, overrides } = shop();
    const client = await testClient(serve([Shop, new Mailer(), database, config(Settings, { env: {} })]), {
      era,
      overrides,
    });
    expect(textOf(await client.callTool({ name: 'parts' }))).toBe('memory outbox test');
    await client[Symbol.asyncDispose]();
    expect(events).toEqual(['shop stopped']);
  });

  test('overrides leave a running server as it is', async () => {
    const { Shop, database, overrides } = shop();
    const real = await connect(serve([Shop, database, config(Settings, { env: { REGION: 'eu' } })]), { era });
    await (await testClient(real.server, { era, overrides })).close();
    expect(textOf(await real.callTool({ name: 'parts' }))).toBe('postgres smtp eu');
  });

  test('gives each notification once, and says what came instead', async () => {
    const client = await connect(serve([]), { era });
    await client.server.add(aTool('late'));
    await client.nextNotification('notifications/tools/list_changed');
    await expect(client.nextNotification('tools/list_changed', { timeoutMs: 10 })).rejects.toThrow(
      /No .*list_changed.*none/,
    );
    expect(client.notifications).toHaveLength(1);
  });

  test.each([
    [{ name: 'a' }, '[{"name":"a"},{"name":"a"}]'],
    [[{ name: 'a' }, false], '[{"name":"a"},null]'],
    [async ({ message }) => ({ name: message }), '[{"name":"1"},{"name":"2"}]'],
    [{ name: 'a', action: 'cancel' }, '[{"name":"a","action":"cancel"},{"name":"a","action":"cancel"}]'],
    [[{ name: 'a' }], 'more questions than `elicit` has answers'],
  ])('scripts answers with %j', async (elicit, text) => {
    const twice = aTool('twice', async (_, ctx) => [await ctx.elicit('1', FORM), await ctx.elicit('2', FORM)]);
    const client = await connect(serve([twice]), { era, elicit });
    expect(await client.callTool({ name: 'twice' }).then(textOf, String)).toContain(text);
  });
});

test('an override of something that the server does not have is an error, as the real thing would run', async () => {
  const { database } = shop();
  const overrides = [{ provide: token('Database'), useValue: {} }];
  await expect(connect(serve([database]), { overrides })).rejects.toThrow('Database');
});

test("it rejects with the boot's faults, and for an unknown era", async () => {
  await expect(testClient(serve([aTool('a.b')]))).rejects.toThrow('a.b');
  await expect(testClient(serve([]), { era: '2024' })).rejects.toThrow("era must be '2025' or '2026'");
});
