import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Provider, anyOf, createServer, hasScope, isReadOnly, mount, prompt, resource } from 'tercet';
import { eventually } from '../../../tests/support/processes.js';
import { aTool, reading, wire } from '../../../tests/support/wire.js';

// Each rule twice: as the server takes it, and as the model has it.
const RULES = {
  open: [undefined, () => true],
  a: [hasScope('a'), ({ scopes }) => scopes.includes('a')],
  either: [anyOf(hasScope('a'), hasScope('b')), ({ scopes }) => scopes.length > 0],
  tenant: [({ tenant }) => tenant === 'x', ({ tenant }) => tenant === 'x'],
  look: [isReadOnly, (_, kind) => kind !== 'tools'],
  broken: [({ claims }) => claims.admin, () => false],
};
const [KINDS, NAMES, ROWS] = [
  ['tools', 'prompts', 'resources'],
  ['p', 'q'],
  ['1', '2'],
];
const MARK = 'mark://end';

const pick = (values) => fc.constantFrom(...values);
const rule = fc.oneof(fc.constant('open'), pick(Object.keys(RULES)));
const identity = { id: pick(['ada', 'bo']), tenant: pick(['x', 'y', undefined]) };
const slot = { kind: pick(KINDS), name: pick(NAMES) };
const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ is: fc.constant('publish'), ...slot, rule, title: pick(['one', 'two']) }) },
  fc.record({ is: fc.constant('withdraw'), ...slot }),
  { weight: 2, arbitrary: fc.record({ is: fc.constant('give'), row: pick(ROWS), to: fc.nat() }) },
);
const scenario = fc.record({
  callers: fc.array(
    fc.record({ era: pick(['2025', '2026']), as: fc.record({ ...identity, scopes: fc.subarray(['a', 'b']) }) }),
    {
      minLength: 2,
      maxLength: 3,
    },
  ),
  mountRule: rule,
  rowRule: rule,
  steps: fc.array(step, { minLength: 4, maxLength: 8 }),
});

const who = ({ tenant, id }) => `${tenant}/${id}`;
const whole = (caller) => `${who(caller)}/${caller.scopes}`;

/** The server under test, over a table of capabilities and a table of rows. */
class World extends Provider {
  constructor(
    readonly published,
    readonly owners,
    readonly rowRule,
  ) {
    super();
  }

  capabilities() {
    const mine = (ctx) => ROWS.filter((row) => this.owners[row] === who(ctx.caller));
    const cache = { ttlMs: 60_000 };
    const run = (_, ctx) => whole(ctx.caller);
    const rows = resource({
      uri: 'row://{id}',
      allow: RULES[this.rowRule][0],
      cache,
      run: ({ id }, ctx) => (mine(ctx).includes(id) ? whole(ctx.caller) : undefined),
      list: (ctx) => mine(ctx).map((row) => `row://${row}`),
      complete: { id: (_, ctx) => mine(ctx) },
    });
    return [...this.published.values()]
      .map(({ kind, name, title, rule: named }) => {
        const options = { name, title, description: name, allow: RULES[named][0], run };
        if (kind === 'tools') return aTool(name, run, options);
        return kind === 'prompts' ? prompt(options) : resource({ ...options, uri: `fixed://${name}`, cache });
      })
      .concat(rows);
  }

  touch(uri) {
    this.updated(uri);
  }
}

/** A resource that all may read, whose update marks the end of each step's notifications. */
class Marker extends Provider {
  capabilities = () => [resource({ uri: MARK, run: () => '' })];
  touch = () => this.updated(MARK);
}

async function observe(client) {
  const outcome = async (method, params) => {
    const { result, error } = await client.request(method, params);
    return (
      error?.message ??
      result.completion?.values ??
      (result.content ?? result.contents ?? [result.messages[0].content])[0].text
    );
  };
  const seen = {
    completion: await outcome('completion/complete', {
      ref: { type: 'ref/resource', uri: 'row://{id}' },
      argument: { name: 'id', value: '' },
    }),
  };
  for (const kind of KINDS) {
    seen[kind] = [];
    let cursor;
    do {
      const { result } = await client.request(`${kind}/list`, { cursor });
      seen[kind].push(...result[kind].map(({ name, title }) => (title ? `${name} ${title}` : name)));
      cursor = result.nextCursor;
    } while (cursor);
  }
  for (const name of NAMES) {
    seen[`tools ${name}`] = await outcome('tools/call', { name });
    seen[`prompts ${name}`] = await outcome('prompts/get', { name });
    seen[`resources ${name}`] = await outcome('resources/read', { uri: `fixed://${name}` });
  }
  for (const row of ROWS) seen[`row ${row}`] = await outcome('resources/read', { uri: `row://${row}` });
  return seen;
}

async function play({ callers, mountRule, rowRule, steps }, counts) {
  const published = new Map();
  const owners = { 2: who(callers[1].as) };
  const [world, marker] = [new World(published, owners, rowRule), new Marker()];
  const providers = [mount(world, { allow: RULES[mountRule][0] }), marker];
  const server = createServer({ name: 'test', version: '1', providers, limits: { resourcePage: 2, toolPage: 1 } });

  const may = (caller, named, kind) => RULES[mountRule][1](caller, kind) && RULES[named][1](caller, kind);
  const rowsOf = (caller) => ROWS.filter((row) => may(caller, rowRule, 'resources') && owners[row] === who(caller));
  const listOf = (caller, kind) =>
    NAMES.flatMap((name) => published.get(`${kind} ${name}`) ?? [])
      .filter((each) => may(caller, each.rule, kind))
      .map(({ name, title }) => `${name} ${title}`);
  function expected(caller) {
    const view = { completion: may(caller, rowRule, 'resources') ? rowsOf(caller) : 'Resource not found: row://{id}' };
    for (const kind of KINDS) {
      view[kind] = listOf(caller, kind);
      const missing = {
        tools: 'Tool not found: ',
        prompts: 'Prompt not found: ',
        resources: 'Resource not found: fixed://',
      }[kind];
      for (const name of NAMES)
        view[`${kind} ${name}`] = view[kind].some((item) => item[0] === name) ? whole(caller) : missing + name;
    }
    view.resources.push(MARK, ...rowsOf(caller).map((row) => `row://${row}`));
    for (const row of ROWS)
      view[`row ${row}`] = rowsOf(caller).includes(row) ? whole(caller) : `Resource not found: row://${row}`;
    return view;
  }

  try {
    const clients = [];
    for (const options of callers) {
      // Each owns the first row while it subscribes, so that several with different rights listen to it afterwards.
      owners[1] = who(options.as);
      const client = await wire(server, options);
      const { messages } = reading(await client.stream([MARK, ...ROWS.map((row) => `row://${row}`)]));
      clients.push({ client, messages, caller: options.as, subscribed: rowsOf(options.as) });
    }
    for (const change of [{ is: 'give', row: '1', to: 0 }, ...steps]) {
      const before = clients.map(({ caller }) => String(listOf(caller, change.kind)));
      if (change.is === 'give') {
        owners[change.row] = who(callers[change.to % callers.length].as);
        world.touch(`row://${change.row}`);
      } else {
        if (change.is === 'publish') published.set(`${change.kind} ${change.name}`, change);
        else published.delete(`${change.kind} ${change.name}`);
        await world.changed();
      }
      // Timers fire in order, so the burst has gone out by then.
      await new Promise((resolve) => setTimeout(resolve, 25));
      marker.touch();
      for (const [index, { client, messages, caller, subscribed }] of clients.entries()) {
        expect(await observe(client)).toEqual(expected(caller));
        await eventually(() => messages.some(({ params }) => params?.uri === MARK));
        const heard = messages.splice(0).map(({ method, params }) => params?.uri ?? method);
        const due = [
          subscribed.includes(change.row) && rowsOf(caller).includes(change.row) && `row://${change.row}`,
          before[index] !== String(listOf(caller, change.kind)) && `notifications/${change.kind}/list_changed`,
        ].filter(Boolean);
        expect(heard.filter((each) => each !== MARK && !each.endsWith('acknowledged'))).toEqual(due);
        counts[due.length > 0 ? 'told' : 'untold']++;
      }
    }
  } finally {
    await server.close();
  }
}

test('each caller sees, gets and hears exactly what an independent model gives it', async () => {
  const counts = { told: 0, untold: 0 };
  await fc.assert(
    fc.asyncProperty(scenario, (given) => play(given, counts)),
    { seed: 6, numRuns: 25 },
  );
  expect(Math.min(counts.told, counts.untold)).toBeGreaterThan(30);
}, 120_000);
