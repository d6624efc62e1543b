import { afterAll, describe, expect, test } from '@jest/globals';
import { ERAS, connect, textOf } from '../../../tests/support/serving.js';
import server from './server.js';

afterAll(() => server.close());

// What the conformance suite leaves out.
describe.each(ERAS)('everything, for a %s client', (era) => {
  test('args-prompt needs a city, and may have a state', async () => {
    const client = await connect(server, { era });
    const get = (values) => client.getPrompt({ name: 'args-prompt', arguments: values });

    expect(textOf(await get({ city: 'Austin' }))).toBe("What's the weather in Austin?");
    expect(textOf(await get({ city: 'Austin', state: 'Texas' }))).toBe("What's the weather in Austin, Texas?");
    await expect(get({ state: 'Texas' })).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining('city'),
    });
  });

  test('the watched resource notifies its subscribers', async () => {
    const client = await connect(server, { era });
    await client.subscribe('test://watched-resource');
    await client.callTool({ name: 'touch_watched_resource' });

    expect((await client.nextNotification('resources/updated')).params.uri).toBe('test://watched-resource');
  });

  test('the raw JSON Schema is enforced', async () => {
    const client = await connect(server, { era });
    const call = (contact) => client.callTool({ name: 'json_schema_2020_12_tool', arguments: contact });

    expect((await call({ contactMethod: 'phone', email: 'a@example.com' })).isError).toBe(true);
    expect((await call({ email: 'a@example.com' })).structuredContent).toEqual({ email: 'a@example.com' });
  });

  test('questions get their answers, in turn and together', async () => {
    const client = await connect(server, {
      era,
      elicit: [{ name: 'Sample' }, { color: 'red' }, { name: 'Sample' }],
      sample: 'Welcome,',
      roots: ['file:///work'],
    });
    const call = async (name) => textOf(await client.callTool({ name: `test_input_required_result_${name}` }));

    expect(await call('multi_round')).toBe('Sample likes red.');
    expect(await call('multiple_inputs')).toBe('Welcome, Sample. Roots: file:///work');
  });
});
