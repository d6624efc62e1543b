import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { createServer, resource } from 'tercet';
import { testClient } from 'tercet/testing';
import { ERAS, textOf } from '../../../tests/support/serving.js';
import { aTool, latch } from '../../../tests/support/wire.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

const clientOf = (era, ...providers) =>
  testClient(createServer({ name: 'test', version: '1.0.0', providers }), { era, overrides: [], elicit: true });

describe.each(ERAS)('with fake timers, in %s', (era) => {
  test('a client calls and closes', async () => {
    const client = await clientOf(era, aTool('plain'));
    expect(textOf(await client.callTool({ name: 'plain' }))).toBe('plain');
    await client.close();
  });

  test('a question is answered', async () => {
    const client = await clientOf(era, aTool('asks', undefined, { confirm: 'Sure?' }));
    expect(textOf(await client.callTool({ name: 'asks' }))).toBe('asks');
    await client.close();
  });

  test('notifications arrive', async () => {
    const touch = aTool('touch', (_, ctx) => ctx.updated('a://1'));
    const client = await clientOf(era, touch, resource({ uri: 'a://{id}', run: () => 'a' }));
    await client.subscribe('a://1');
    await client.callTool({ name: 'touch' });
    expect((await client.nextNotification('resources/updated')).params).toMatchObject({ uri: 'a://1' });
    await client.server.add(aTool('late'));
    await client.nextNotification('tools/list_changed');
    await client.close();
  });

  test('a call times out when the clock is moved on', async () => {
    const [started, held] = [latch(), latch()];
    const client = await clientOf(
      era,
      aTool('slow', () => (started.open(), held.wait()), { timeoutMs: 1000 }),
    );
    const call = client.callTool({ name: 'slow' });
    await started.wait();
    jest.advanceTimersByTime(1001);
    expect(textOf(await call)).toMatch('timed out');
    held.open();
    await client.close();
  });
});
