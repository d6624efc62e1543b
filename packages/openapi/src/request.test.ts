import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { operation } from './api.fixture.js';

const VALUES = ['blue', ['blue', 'black'], { R: 100, G: 200 }];
const json = (schema, required = true) => ({ requestBody: { required, content: { 'application/json': { schema } } } });
const object = (properties, required) => ({ type: 'object', properties, ...(required && { required }) });
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const [string, integer] = [{ type: 'string' }, { type: 'integer' }];

describe('parameters', () => {
  test.each([
    ['path', undefined, undefined, ['blue', 'blue,black', 'R,100,G,200']],
    ['path', 'simple', true, ['blue', 'blue,black', 'R=100,G=200']],
    ['path', 'label', false, ['.blue', '.blue,black', '.R,100,G,200']],
    ['path', 'label', true, ['.blue', '.blue.black', '.R=100.G=200']],
    ['path', 'matrix', false, [';c=blue', ';c=blue,black', ';c=R,100,G,200']],
    ['path', 'matrix', true, [';c=blue', ';c=blue;c=black', ';R=100;G=200']],
    ['query', undefined, undefined, ['c=blue', 'c=blue&c=black', 'R=100&G=200']],
    ['query', 'form', false, ['c=blue', 'c=blue,black', 'c=R,100,G,200']],
    ['query', 'spaceDelimited', false, ['c=blue', 'c=blue%20black', 'c=R%20100%20G%20200']],
    ['query', 'pipeDelimited', false, ['c=blue', 'c=blue%7Cblack', 'c=R%7C100%7CG%7C200']],
    ['query', 'deepObject', true, ['c=blue', 'c%5B0%5D=blue&c%5B1%5D=black', 'c%5BR%5D=100&c%5BG%5D=200']],
    ['header', undefined, undefined, ['blue', 'blue,black', 'R,100,G,200']],
    ['header', 'simple', true, ['blue', 'blue,black', 'R=100,G=200']],
    ['cookie', 'form', false, ['c=blue', 'c=blue,black', 'c=R,100,G,200']],
  ])('in the %s, style %s, explode %s', async (place, style, explode, expected) => {
    const { sent } = await operation(place === 'path' ? 'GET /x/{c}' : 'GET /x', {
      parameters: [{ name: 'c', in: place, style, explode }],
    });
    for (const [index, c] of VALUES.entries()) {
      const { url, headers } = await sent({ c });
      expect(headers.c ?? headers.cookie ?? url.slice('/v1/x/'.length)).toBe(expected[index]);
    }
  });

  test('JSON content, reserved characters, false, 0, and names that model APIs refuse', async () => {
    const parameters = [
      { name: 'where', in: 'query', content: { 'application/json': { schema: object({ a: integer }) } } },
      { name: 'to', in: 'query', allowReserved: true },
      { name: 'page[size]', in: 'query', schema: integer },
      { name: '$all', in: 'query', schema: { type: 'boolean' } },
    ];
    const { sent } = await operation('GET /x', { parameters });
    const { url } = await sent({ where: { a: 1 }, to: 'a/b:c&d#%2F', page_size: '0', all: false });
    expect(url).toBe('/v1/x?where=%7B%22a%22%3A1%7D&to=a/b:c%26d%23%252F&page%5Bsize%5D=0&%24all=false');
    await expect(sent({ page_size: 2 ** 60 })).rejects.toThrow('too large to be exact');
  });

  test.each(['', '.', '..', '../admin', 'a/../b', '..\\admin', '..;x'])(
    'the path argument %j is refused',
    async (id) => {
      const { sent, api } = await operation('GET /x/{id}/y');
      await expect(sent({ id })).rejects.toThrow('part of the path');
      expect(api.requests).toEqual([]);
    },
  );

  test('any other text stays one segment and one value', async () => {
    const { call, api } = await operation('GET /x/{id}/y', {
      parameters: [{ name: 'q', in: 'query', schema: string }],
    });
    const unit = fc.constantFrom(...'./\\?#&=%;@: +{}é\n'.split(''), '%2e', '$&', 'a');
    const property = fc.asyncProperty(fc.string({ unit, minLength: 1 }), async (text) => {
      if ((await call({ id: text, q: text })).isError) return expect(text).toMatch(/(^|[/\\])\.\.?($|[/\\;])/);
      const url = new URL(api.requests.at(-1).url, api.url);
      expect(url.pathname.split('/').map(decodeURIComponent)).toEqual(['', 'v1', 'x', text, 'y']);
      expect([...url.searchParams]).toEqual([['q', text]]);
    });
    await fc.assert(property, { seed: 5, numRuns: 100 });
  });

  test('no argument breaks a header, or replaces what is configured', async () => {
    const parameters = [
      ...['X-Key', 'Authorization', 'Host', 'X-HTTP-Method-Override', 'X-Note'].map((name) => ({ name, in: 'header' })),
      ...['key', 'filter'].map((name) => ({ name, in: 'query' })),
      ...['session', 'theme'].map((name) => ({ name, in: 'cookie' })),
    ];
    const headers = { 'x-key': 'ours', cookie: 'session=ours' };
    const { sent, schema } = await operation('GET /x', { parameters }, { headers, base: '/v1/?key=ours' });
    expect(Object.keys(schema.properties)).toEqual(['X-Note', 'filter', 'theme']);
    await expect(sent({ 'X-Key': 'theirs' })).rejects.toThrow('X-Key');
    await expect(sent({ 'X-Note': 'a\r\nX-Key: theirs' })).rejects.toThrow('one line');
    await expect(sent({ filter: { key: 'theirs' } })).rejects.toThrow('"key"');
    expect(await sent({ filter: { a: 1 }, theme: 'x; session=theirs' })).toMatchObject({
      url: '/v1/x?key=ours&a=1',
      headers: { 'x-key': 'ours', cookie: 'session=ours; theme=x%3B%20session%3Dtheirs' },
    });
  });
});

describe('bodies', () => {
  test('fields are arguments, and a parameter of the same name gains its place', async () => {
    const node = { parameters: [{ name: 'id', in: 'query' }], ...json(object({ id: integer })) };
    const { sent } = await operation('PUT /x/{id}', node);
    const { url, body, headers } = await sent({ id: 1, id_path: 'p', id_query: 'q' });
    expect([url, String(body), headers['content-type']]).toEqual(['/v1/x/p?id=q', '{"id":1}', 'application/json']);
  });

  test('readOnly properties are neither offered nor required', async () => {
    const schemas = { Id: { ...integer, readOnly: true }, Pet: object({ id: ref('Id'), name: string }, ['id']) };
    const { schema, sent } = await operation('POST /x', json({ allOf: [ref('Pet'), { required: ['id', 'name'] }] }), {
      schemas,
    });
    expect(schema).toEqual({ ...object({ name: string }, ['name']), additionalProperties: false });
    expect(String((await sent({ name: 'Rex' })).body)).toBe('{"name":"Rex"}');
  });

  test('a union is published as one object, and enforced', async () => {
    const oneOf = [
      object({ kind: { enum: ['cat'] }, lives: integer }, ['kind', 'lives']),
      object({ kind: { enum: ['dog'] } }, ['kind']),
    ];
    const { schema, sent } = await operation('POST /x', json({ oneOf }));
    expect(schema).toMatchObject(object({ kind: { enum: ['cat', 'dog'] }, lives: integer }, ['kind']));
    await expect(sent({ kind: 'cat' })).rejects.toThrow('lives');
    expect(String((await sent({ kind: 'dog' })).body)).toBe('{"kind":"dog"}');
  });

  test('a schema that refers to itself is finite, and checked at any depth', async () => {
    const schemas = { Tree: object({ name: string, children: { type: 'array', items: ref('Tree') } }, ['name']) };
    const { schema, sent } = await operation('POST /x', json(ref('Tree')), { schemas });
    expect(schema.properties.children.items).toEqual({ $ref: '#/$defs/Tree' });
    await expect(sent({ name: 'a', children: [{ name: 'b', children: [{}] }] })).rejects.toThrow(
      'children[0].children[0].name',
    );
    expect((await sent({ name: 'a', children: [{ name: 'b' }] })).method).toBe('POST');
  });

  test('sharing does not double the schema at each level', async () => {
    const levels = Array.from({ length: 40 }, (_, at) => [
      `L${at}`,
      object({ a: ref(`L${at + 1}`), b: ref(`L${at + 1}`) }),
    ]);
    const { schema } = await operation('POST /x', json(ref('L0')), {
      schemas: { ...Object.fromEntries(levels), L40: string },
    });
    expect(JSON.stringify(schema).length).toBeLessThan(100_000);
  });

  test('the keywords of 3.0 keep their meaning', async () => {
    const properties = {
      state: { ...string, enum: ['open'], nullable: true },
      owner: { allOf: [object({ id: integer })], nullable: true },
      count: { ...integer, minimum: 0, exclusiveMinimum: true },
      code: { ...string, pattern: '^\\_[\\w-.]$', example: 'x' },
    };
    const { sent } = await operation('POST /x', json(object(properties)));
    expect(JSON.parse((await sent({ state: null, owner: null, count: 1 })).body)).toEqual({
      state: null,
      owner: null,
      count: 1,
    });
    await expect(sent({ owner: { id: 2 ** 60 } })).rejects.toThrow('too large to be exact');
    await expect(sent({ count: 0 })).rejects.toThrow('count');
  });

  test('an optional body is sent whole or not at all', async () => {
    const { sent } = await operation('POST /x', json(object({ a: string, b: string }, ['a']), false));
    expect((await sent({})).body).toHaveLength(0);
    await expect(sent({ b: 'x' })).rejects.toThrow('required');
  });

  test.each([
    ['application/json', { type: 'array', items: integer }, [1], '[1]'],
    ['application/merge-patch+json', { type: 'object' }, { any: null }, '{"any":null}'],
    ['text/csv', string, 'a,é', 'a,é'],
    ['application/octet-stream', { ...string, format: 'binary' }, btoa('bytes'), 'bytes'],
  ])('%s with no fields is the argument `body`', async (type, schema, body, expected) => {
    const { sent } = await operation('POST /x', { requestBody: { content: { [type]: { schema } } } });
    const request = await sent({ body });
    expect([request.headers['content-type'], String(request.body)]).toEqual([type, expected]);
  });

  test('a form', async () => {
    const media = {
      schema: object({ name: string, tags: {}, meta: {}, at: {} }),
      encoding: { meta: { style: 'deepObject' } },
    };
    const { sent } = await operation('POST /x', {
      requestBody: { content: { 'application/x-www-form-urlencoded': media } },
    });
    const { body } = await sent({ name: 'a b&c', tags: [1, 2], meta: { a: { b: 1 } }, at: { x: 1 } });
    expect([...new URLSearchParams(String(body))].join(' ')).toBe('name,a b&c tags,1 tags,2 meta[a][b],1 at,{"x":1}');
  });

  test('a multipart form with a file', async () => {
    const media = {
      schema: object({ file: { ...string, format: 'binary' }, meta: {}, note: string }),
      encoding: { file: { contentType: 'image/png' } },
    };
    const node = { requestBody: { content: { 'multipart/form-data': media } } };
    const { sent } = await operation('POST /x', node, { headers: { 'Content-Type': 'application/json' } });
    const { body, headers } = await sent({ file: 'AP+A', meta: { a: 1 }, note: 'é\n' });
    expect(String(body)).toContain('name="meta"\r\nContent-Type: application/json');
    const form = await new Response(body, { headers }).formData();
    expect(form.get('note')).toBe('é\n');
    expect([form.get('meta'), form.get('file').type]).toEqual(['{"a":1}', 'image/png']);
    expect([...new Uint8Array(await form.get('file').arrayBuffer())]).toEqual([0, 255, 128]);
    await expect(sent({ file: 'not base64!' })).rejects.toThrow('file must be base64');
  });
});
