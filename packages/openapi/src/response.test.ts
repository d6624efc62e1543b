import { expect, test } from '@jest/globals';
import { freePort } from '../../../tests/support/processes.js';
import { ERAS, textOf } from '../../../tests/support/serving.js';
import { mockApi, operation, reply } from './api.fixture.js';

const BYTES = Buffer.from([0, 255, 128]);
const typed = (type, body, status = 200) => reply(status, { 'content-type': type }, body);
const resultOf = async (answer, options) => (await operation('GET /x', {}, { answer, ...options })).call();

test.each([
  ['application/json', '[1]', { type: 'text', text: '[1]' }],
  ['application/json', 'not JSON', { type: 'text', text: 'not JSON' }],
  [
    'application/json',
    '[9007199254740993,0.12345678901234568,"a\\" 9007199254740993"]',
    { text: '["9007199254740993",0.12345678901234568,"a\\" 9007199254740993"]' },
  ],
  ['text/plain; charset=ISO-8859-1', Buffer.from('café', 'latin1'), { type: 'text', text: 'café' }],
  ['image/png', BYTES, { type: 'image', mimeType: 'image/png', data: 'AP+A' }],
  ['audio/wav', BYTES, { type: 'audio', data: 'AP+A' }],
  [
    'application/pdf; charset=utf-8',
    BYTES,
    { type: 'resource', resource: { mimeType: 'application/pdf', blob: 'AP+A' } },
  ],
  ['application/json', '', { type: 'text', text: 'HTTP 200 OK' }],
])('%s: %j', async (type, body, content) => {
  expect((await resultOf(typed(type, body))).content).toMatchObject([content]);
});

test.each(ERAS)('a nullable enum may come back null, in %s', async (era) => {
  const schema = { type: 'object', properties: { state: { type: 'string', enum: ['open'], nullable: true } } };
  const responses = { 200: { content: { 'application/xml': {}, 'application/json': { schema } } } };
  const { call, api } = await operation(
    'GET /x',
    { responses },
    { era, answer: typed('application/json', '{"state":null}') },
  );
  expect((await call()).structuredContent).toEqual({ state: null });
  expect(api.requests[0].headers.accept).toMatch(/^application\/json/);
});

test('a failure is an error result with its status and the start of its body', async () => {
  expect(await resultOf(typed('application/json', '{"why":"gone"}', 404))).toMatchObject({
    isError: true,
    content: [{ text: 'HTTP 404 Not Found\n{"why":"gone"}' }],
  });
  expect(textOf(await resultOf(typed('text/html', 'x'.repeat(100_000), 502)))).toMatch(
    /^HTTP 502 Bad Gateway\nx{4000}\n\(cut\)$/,
  );
  expect(textOf(await resultOf(undefined, { baseUrl: `http://127.0.0.1:${await freePort()}` }))).toBe(
    'The request to the API failed: ECONNREFUSED',
  );
});

test('a response that never ends is refused at the limit', async () => {
  const result = await resultOf((_request, response) => response.write(Buffer.alloc(2000)), { maxResponseBytes: 1000 });
  expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('over 1000 bytes') }] });
});

test('credentials follow a redirect within the origin, and no further, even back again', async () => {
  const elsewhere = await mockApi((...exchange) => reply(302, { location: `${api.url}/back` })(...exchange));
  const next = { '/v1/x': '/moved', '/moved': elsewhere.url };
  const answer = (request, response) =>
    reply(next[request.url] ? 302 : 200, { location: next[request.url] ?? '' }, 'done')(request, response);
  const { call, api } = await operation('GET /x', {}, { answer, headers: { 'x-key': 'ours', authorization: 'ours' } });
  expect(textOf(await call())).toBe('done');
  expect(api.requests.map(({ headers }) => headers['x-key'])).toEqual(['ours', 'ours', undefined]);
  expect(JSON.stringify(elsewhere.requests)).not.toContain('ours');
});

test('a write is not repeated at another origin, and a loop ends', async () => {
  const elsewhere = await mockApi();
  const { call } = await operation('DELETE /x', {}, { answer: reply(307, { location: elsewhere.url }) });
  expect(textOf(await call())).toContain('HTTP 307');
  expect(elsewhere.requests).toEqual([]);
  expect(textOf(await resultOf(reply(302, { location: '/again' })))).toContain('more than 10 times');
});
