// Workloads for servers/everyday.ts.
import assert from 'node:assert/strict';
import { MEGABYTE, seat } from '../servers/catalogue.mjs';
import { calls, rsvp, seats, use } from './workloads.mjs';

export const NOTE = 'board://note';

/** One caller at full speed would pass the default rate. This still counts every request. */
export const RAISED_RATE = { requests: 1e9, perMs: 60_000 };

export const ELICITING = { elicitation: { form: {} } };

export const caller = (index) => ({ callerId: `caller-${index}`, token: `caller-${index}` });

const readsOwn = (uri) => async (client) => assert.equal(await use.resource(client, uri), `for ${client.callerId}`);

export const call = calls(1);
export const plainRead = readsOwn('board://plain');
export const cachedRead = readsOwn('board://cached');
export const templateRead = seats('template', ['rsvp_0']);
export const prompt = seats('prompt', ['rsvp_0']);

export async function scopedCall(client) {
  assert.equal(await use.tool(client, 'whoami', {}), client.callerId);
}

export async function completion(client, n) {
  const value = `event-${10 + (n % 90)}`;
  const params = { ref: { type: 'ref/prompt', name: 'rsvp_0' }, argument: { name: 'event_id', value } };
  const expected = [value, ...Array.from({ length: 10 }, (_, digit) => value + digit)];
  assert.deepEqual((await client.result('completion/complete', params)).completion.values, expected);
}

export async function list(client) {
  const { prompts } = await client.result('prompts/list');
  assert.equal(prompts.map(({ name }) => name).join(), 'rsvp_0');
}

export async function progress(client, n) {
  const seen = [];
  const { content } = await client.result(
    'tools/call',
    { name: 'rsvp_slowly', arguments: rsvp(n), _meta: { progressToken: n } },
    ({ params }) => seen.push(params.progressToken),
  );
  assert.ok(seen.length > 0 && seen.every((token) => token === n), `Progress for ${n} came as [${seen.join()}].`);
  assert.equal(content[0].text, seat('rsvp_slowly', rsvp(n)));
}

/** Every third person says no, which the handler answers with an error. */
export async function question(client, n) {
  const agreed = n % 3 > 0;
  const input = rsvp(n);
  const answer = ({ params }) => {
    assert.equal(params.message, input.event_id);
    return { action: 'accept', content: { agreed } };
  };
  const params = { name: 'rsvp_if_agreed', arguments: input };
  const replies = [];
  let { result } = await client.request('tools/call', params, (asked) =>
    replies.push(client.reply(asked, answer(asked))),
  );
  await Promise.all(replies);
  if (client.era === '2026') {
    const [[key, asked]] = Object.entries(result.inputRequests);
    const retry = { ...params, requestState: result.requestState, inputResponses: { [key]: answer(asked) } };
    ({ result } = await client.request('tools/call', retry));
  }
  assert.equal(result.content[0].text, agreed ? seat('rsvp_if_agreed', input) : `No seat at ${input.event_id}`);
}

/** Only this client may be using its caller. */
export async function writeThenRead(client, n) {
  await use.tool(client, 'post', { text: `note ${n}` });
  assert.equal(await use.resource(client, NOTE), `note ${n}`);
}

export async function invalidCall(client, n) {
  const { result } = await client.request('tools/call', { name: 'rsvp_0', arguments: { ...rsvp(n), guests: -1 } });
  assert.equal(result.isError, true);
  assert.match(result.content[0].text, /guests/);
}

export async function unknownTool(client, n) {
  assert.equal((await client.request('tools/call', { name: `missing_${n}` })).error.code, -32602);
}

export async function largeText(client) {
  assert.equal(await use.tool(client, 'measure', { text: MEGABYTE }), String(MEGABYTE.length));
}

const ROWS = Array.from({ length: 17_500 }, (_, n) => rsvp(n));

export async function largeRows(client) {
  assert.equal(await use.tool(client, 'count_guests', { rows: ROWS }), String(ROWS.length * 2));
}

export async function largeRead(client) {
  assert.ok((await use.resource(client, 'board://large')) === MEGABYTE, 'The large resource is not whole.');
}

export async function largeResult(client) {
  const { content } = await client.result('tools/call', { name: 'overflow' });
  const text = content.map((block) => block.text).join();
  assert.ok(text.includes(MEGABYTE.slice(0, 100_000)) && /partial/i.test(text), 'The cut result does not say so.');
}
