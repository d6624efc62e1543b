import { beforeEach, describe, expect, test } from '@jest/globals';
import { Context, Resource, Service, Tool, UserError } from 'tercet';
import { eventually } from '../../../../tests/support/processes.js';
import { ERAS, connect, serve, textOf } from '../../../../tests/support/serving.js';
import { latch } from '../../../../tests/support/wire.js';

let events, slow;
beforeEach(() => void ([events, slow] = [[], latch()]));

@Service({ scope: 'call' })
class Transaction {
  readonly writes = [];

  constructor(readonly ctx: Context) {}

  onStart() {
    events.push(`begin ${this.ctx.caller.id}`);
  }

  onStop(error?: Error) {
    if (this.writes.includes('conflict')) throw new UserError('Could not commit.');
    events.push(error ? `rollback: ${error.message}` : `commit ${this.writes.join()}`);
  }
}

@Service({ scope: 'call' })
class Ledger {
  constructor(private readonly transaction: Transaction) {}

  @Tool('Writes')
  async write(ctx: Context) {
    this.transaction.writes.push(ctx.caller.id);
    await slow.wait();
    return { same: (await ctx.get(Transaction)) === this.transaction, read: (await ctx.read('ledger://own'))[0].text };
  }

  @Resource('ledger://own', { cache: { ttlMs: 60_000, shared: true } })
  own() {
    return this.transaction.writes.join();
  }

  @Tool('Fails')
  fail() {
    throw new Error('disk full');
  }

  @Tool('Cannot commit')
  conflict() {
    this.transaction.writes.push('conflict');
  }

  @Tool('Outlasts its time', { timeoutMs: 20 })
  async late() {
    await slow.wait();
    events.push('settled');
  }

  @Tool('Outlasts its middleware', {
    use: (_, next) => Promise.race([next(), Promise.reject(new UserError('Gave up.'))]),
  })
  async abandoned() {
    await slow.wait();
    events.push('settled');
  }
}

describe.each(ERAS)('a call-scoped service, in %s', (era) => {
  test('is one for each call, shared within it, and keeps uncommitted reads out of the cache', async () => {
    const server = serve([Ledger]);
    const clients = await Promise.all(['ada', 'bo'].map((id) => connect(server, { era, as: { id } })));
    const calls = clients.map((client) => client.callTool({ name: 'write' }));
    await eventually(() => slow.waiting === 2);
    slow.open();
    expect((await Promise.all(calls)).map((result) => result.structuredContent)).toEqual([
      { same: true, read: 'ada' },
      { same: true, read: 'bo' },
    ]);
    expect(events.toSorted()).toEqual(['begin ada', 'begin bo', 'commit ada', 'commit bo']);
    expect(textOf(await clients[0].readResource({ uri: 'ledger://own' }))).toBe('');
  });

  test('gets the unmasked failure', async () => {
    await (await connect(serve([Ledger]), { era })).callTool({ name: 'fail' });
    expect(events).toEqual(['begin local', 'rollback: disk full']);
  });

  test('fails the call if it fails to stop', async () => {
    const result = await (await connect(serve([Ledger]), { era })).callTool({ name: 'conflict' });
    expect([result.isError, textOf(result)]).toEqual([true, 'Could not commit.']);
  });

  test('is not built for a call that is refused', async () => {
    await (await connect(serve([Ledger]), { era })).callTool({ name: 'fail', arguments: { unknown: 1 } });
    expect(events).toEqual([]);
  });

  test('rolls back after a timeout, once the handler has settled', async () => {
    expect(textOf(await (await connect(serve([Ledger]), { era })).callTool({ name: 'late' }))).toMatch('timed out');
    expect(events).toEqual(['begin local']);
    slow.open();
    await eventually(() => events.length === 3);
    expect(events.slice(1)).toEqual(['settled', expect.stringMatching(/^rollback: .*timed out/)]);
  });

  test('waits for a handler that middleware gave up on', async () => {
    const call = (await connect(serve([Ledger]), { era })).callTool({ name: 'abandoned' });
    await eventually(() => slow.waiting);
    slow.open();
    expect(textOf(await call)).toBe('Gave up.');
    await eventually(() => events.length === 3);
    expect(events.slice(1)).toEqual(['settled', 'rollback: Gave up.']);
  });
});
