import { describe, expect, test } from '@jest/globals';
import { Inject, Log, Service, Tool, token } from 'tercet';
import { connect, serve, textOf } from '../../../../tests/support/serving.js';
import { aTool } from '../../../../tests/support/wire.js';

const Events = token<string[]>('Events');

@Service()
class Hooked {
  constructor(@Inject(Events) readonly events: string[]) {}

  async onStart() {
    await new Promise(setImmediate);
    this.events.push(`start ${this.constructor.name}`);
  }

  async onStop() {
    await new Promise(setImmediate);
    this.events.push(`stop ${this.constructor.name}`);
  }
}

class Database extends Hooked {
  @Tool('Not published, as the class is not listed')
  dropAll() {}
}

@Service()
class Notes extends Hooked {
  constructor(
    @Inject(Events) events: string[],
    readonly database: Database,
  ) {
    super(events);
  }

  @Tool('Counts notes')
  count() {
    return this.database.constructor.name;
  }
}

async function resolve(providers, key) {
  let value;
  const client = await connect(serve([providers, aTool('get', async (_, ctx) => void (value = await ctx.get(key)))]));
  expect((await client.callTool({ name: 'get' })).isError).toBeUndefined();
  return value;
}

test('builds what is needed once, starts it in dependency order and stops it in reverse', async () => {
  const events = [];
  const server = serve([Notes, { provide: Events, useValue: events }]);
  expect(events).toEqual([]);
  await Promise.all([server.start(), server.start()]);
  await server.close();
  expect(events).toEqual(['start Database', 'start Notes', 'stop Notes', 'stop Database']);
});

test('publishes listed classes alone', async () => {
  const client = await connect(serve([Notes, { provide: Events, useValue: [] }]));
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['count']);
  expect(textOf(await client.callTool({ name: 'count' }))).toBe('Database');
});

test('two servers share no instance', async () => {
  const providers = [Notes, { provide: Events, useValue: [] }];
  expect(await resolve(providers, Database)).not.toBe(await resolve(providers, Database));
});

describe('a binding', () => {
  abstract class Mailer {}
  class Smtp extends Mailer {
    constructor(readonly host = 'default') {
      super();
    }
  }
  const Host = token<string>('Host');

  test.each([
    ['useValue', { useValue: new Smtp('value') }, 'value'],
    ['useClass', { useClass: Smtp }, 'default'],
    ['useClass with inject', { useClass: Smtp, inject: [Host] }, 'mail.test'],
    ['an async useFactory', { useFactory: async (host) => new Smtp(host), inject: [Host] }, 'mail.test'],
  ])('takes %s', async (_, binding, host) => {
    const providers = [
      { provide: Mailer, ...binding },
      { provide: Host, useFactory: async () => 'mail.test' },
    ];
    expect(await resolve(providers, Mailer)).toEqual(new Smtp(host));
  });

  test.each([0, '', false, null])('may be %p', async (value) => {
    expect(await resolve({ provide: Host, useValue: value }, Host)).toBe(value);
  });

  test('is not needed for a listed instance, which is injected by its class or a parent', async () => {
    const smtp = new Smtp();
    expect(await resolve(smtp, Mailer)).toBe(smtp);
  });

  test("runs dispose, and leaves a third party's hooks alone", async () => {
    const events = [];
    const pool = { onStart: () => events.push('onStart'), onStop: () => events.push('onStop') };
    const server = serve([{ provide: Mailer, useFactory: () => pool, dispose: (value) => events.push(value) }]);
    await server.start();
    await server.close();
    expect(events).toEqual([pool]);
  });
});

test('a service that fails to stop is logged, and the others still stop', async () => {
  @Service()
  class Stubborn {
    constructor(
      readonly database: Database,
      readonly log: Log,
    ) {}

    onStop() {
      this.log.info('Stopping');
      throw new Error('stuck');
    }
  }
  const [events, log] = [[], []];
  const server = serve([Stubborn, { provide: Events, useValue: events }], { log: { write: (e) => log.push(e) } });
  await server.start();
  await server.close();
  expect(events).toEqual(['start Database', 'stop Database']);
  expect(log).toMatchObject([{ message: 'Stopping' }, { service: 'Stubborn', error: { message: 'stuck' } }]);
});
