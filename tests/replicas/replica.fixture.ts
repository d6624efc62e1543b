import { appendFileSync, existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { type Capability, type Context, Provider, Registry } from 'tercet';
import { bearer, createServer, hasScope, rateLimit, resource, tool } from 'tercet';
import { redis } from 'tercet/redis';

const { FOLDER = '', NAME = 'shop', REDIS_URL, LIMITS = '{}' } = process.env;

// The folder stands for the replicas' database.
const file = (name: string): string => join(FOLDER, name);
const note = (id: string, event: string): void => appendFileSync(file(`journal-${id}`), `${event} ${process.pid}\n`);

const strings = (...names: string[]): Record<string, unknown> => ({
  type: 'object',
  properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])),
});

function define(name: string, run: (input: any, ctx: Context) => unknown, options = {}): Capability {
  return tool({ name, description: name, input: strings('id', 'value'), run, ...options });
}

/** Runs until the test releases it. */
async function hold({ id }: { id: string }, ctx: Context): Promise<string> {
  note(id, 'start');
  ctx.signal.addEventListener('abort', () => note(id, 'abort'));
  ctx.progress(1, 2, 'Holding');
  while (!existsSync(file(`release-${id}`))) await delay(20, undefined, { signal: ctx.signal });
  note(id, 'end');
  return 'released';
}

async function interview({ id, value }: { id: string; value?: string }, ctx: Context): Promise<string> {
  note(id, 'start');
  ctx.signal.addEventListener('abort', () => note(id, 'abort'));
  const first = await ctx.elicit('First?', strings('word'), { key: 'first' });
  ctx.progress(1, 2, 'Halfway');
  if (value === 'hold') await hold({ id: `${id}-held` }, ctx);
  const second = await ctx.elicit('Second?', strings('word'), { key: 'second' });
  return [first?.word, second?.word].join(' ');
}

class Plugins extends Provider {
  override capabilities(): Capability[] {
    return readdirSync(FOLDER)
      .filter((name) => name.startsWith('plugin_'))
      .map((name) => define(name, () => name, name.endsWith('admin') ? { allow: hasScope('admin') } : {}));
  }
}

const plugins = new Plugins();

await createServer({
  name: NAME,
  version: '1.0.0',
  backend: redis(REDIS_URL, { timeoutMs: 1500 }),
  limits: JSON.parse(LIMITS),
  authenticate: bearer((id) => ({ id, scopes: id === 'admin' ? ['admin'] : [] })),
  providers: [
    plugins,
    resource({
      uri: 'shop://items/{id}',
      cache: { ttlMs: 600_000 },
      run: ({ id }) => {
        note(id, 'read');
        return existsSync(file(`item-${id}`)) ? readFileSync(file(`item-${id}`), 'utf8') : 'none';
      },
    }),
    define('set', ({ id, value }, ctx) => {
      writeFileSync(file(`item-${id}`), value);
      ctx.updated(`shop://items/${id}`);
    }),
    define('install', async ({ id }) => {
      writeFileSync(file(`plugin_${id}`), '');
      await plugins.changed();
    }),
    define('add_here', async ({ id }, ctx) => {
      await (await ctx.get(Registry)).add(define(id, () => id));
    }),
    define('pid', () => String(process.pid)),
    define('chatter', (_input, ctx) => {
      ctx.client.log('info', 'quiet');
      ctx.client.log('error', 'loud');
    }),
    define('limited', () => 'ok', { use: rateLimit({ requests: 4, perMs: 600_000 }) }),
    define('hold', hold),
    define('interview', interview),
    define('job', hold, { task: true }),
    define(process.env.EXTRA_JOB ?? 'old_job', hold, { task: true }),
    define('safe_job', hold, { task: true, idempotent: true }),
    define('interview_job', interview, { task: true, idempotent: true }),
  ],
}).run();
