import { randomUUID } from 'node:crypto';
import { UserError } from 'tercet';
import { type Node, isNode } from './description.js';
import type { Converted, Schemas } from './schemas.js';
import { type Styled, joinPairs, jsonOf, pairsOf, percent, textOf, verbatim } from './styles.js';

export interface Encoded {
  readonly type: string;
  readonly body: string | Blob;
}

/** The one of an operation's request bodies that its tool sends. */
export interface Body {
  readonly required: boolean;
  readonly schema: Converted;
  encode(value: unknown): Encoded;
}

export const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;
export const TEXT_TYPE =
  /^text\/|^[^;]*[/+](xml|yaml|x-yaml|x-ndjson|javascript|graphql|x-www-form-urlencoded)\s*(;|$)/i;
const FORM_TYPE = /^application\/x-www-form-urlencoded/i;
const MULTIPART_TYPE = /^multipart\/form-data/i;
const BYTES_TYPE = 'application/octet-stream';
const BYTES = { type: 'string', contentEncoding: 'base64' };

export function bodyOf({ content = {}, required, description }: Node, schemas: Schemas): Body | undefined {
  const types = Object.keys(content);
  const preferred = [JSON_TYPE, MULTIPART_TYPE, FORM_TYPE, TEXT_TYPE].flatMap((kind) =>
    types.filter((type) => kind.test(type)),
  );
  const declared = preferred[0] ?? types[0];
  if (declared === undefined) return undefined;
  const { schema: source, encoding = {} } = content[declared] ?? {};
  const schema = schemas.convert(source);
  const body = (json: Node, encode: Body['encode']): Body => ({
    required: required === true,
    schema: { ...schema, json: { ...(typeof description === 'string' && { description }), ...json } },
    encode,
  });

  if (JSON_TYPE.test(declared) || (declared === '*/*' && source && !isFile(schema.json))) {
    const type = concrete(declared, 'application/json');
    return body(schema.json, (value) => ({ type, body: jsonOf(value) }));
  }
  if (FORM_TYPE.test(declared)) {
    return body({ type: 'object', ...schema.json }, (value) => ({
      type: declared,
      body: urlEncoded(value as Node, encoding),
    }));
  }
  if (MULTIPART_TYPE.test(declared)) {
    const files = new Map<string, string | undefined>();
    const json = withFiles({ type: 'object', ...schema.json }, files);
    return body(json, (value) => multipart(value as Node, encoding, files));
  }
  if (TEXT_TYPE.test(declared)) {
    const type = concrete(declared, 'text/plain');
    const json = schema.json.type === 'string' ? schema.json : { type: 'string', contentMediaType: type };
    return body(json, (value) => ({ type, body: value as string }));
  }
  const type = concrete(declared, BYTES_TYPE);
  return body(asBytes({}), (value) => ({ type, body: blobOf('body', value) }));
}

/** The first type of a list, unless it is a range such as `image/*`. */
function concrete(types: string | undefined, otherwise: string): string {
  const type = types?.split(',')[0]!.trim();
  return type && !type.includes('*') ? type : otherwise;
}

function isFile({ format, contentMediaType, contentEncoding }: Node): boolean {
  return format === 'binary' || (contentMediaType !== undefined && contentEncoding === undefined);
}

function asBytes({ description }: Node): Node {
  return { ...BYTES, description: [description, 'The bytes, in base64.'].filter(Boolean).join('\n') };
}

/** The form's schema with its files as base64. Adds their names and media types to `files`. */
function withFiles(json: Node, files: Map<string, string | undefined>): Node {
  const copy = { ...json };
  for (const keyword of ['allOf', 'anyOf', 'oneOf']) {
    if (json[keyword]) copy[keyword] = json[keyword].map((part: Node) => withFiles(part, files));
  }
  for (const [name, field] of Object.entries<Node>(json.properties ?? {})) {
    const file = field.items ?? field;
    if (!isFile(file)) continue;
    files.set(name, file.contentMediaType);
    copy.properties = { ...copy.properties, [name]: field.items ? { ...field, items: asBytes(file) } : asBytes(file) };
  }
  return copy;
}

function blobOf(name: string, base64: unknown): Blob {
  try {
    // `Buffer` alone would skip what is not base64, and send the rest.
    return new Blob([Buffer.from(atob(base64 as string), 'latin1')]);
  } catch {
    throw new UserError(`${name} must be base64.`);
  }
}

/** A field is written like a query parameter only if its encoding says how. Otherwise an object is JSON. */
function styleOf(name: string, { style, explode }: Node = {}): Styled | undefined {
  if (style === undefined && explode === undefined) return undefined;
  return { name, style: style ?? 'form', explode: explode ?? (style ?? 'form') === 'form' };
}

function urlEncoded(fields: Node, encoding: Node): string {
  const pairs = Object.entries(fields).flatMap(([name, value]) => {
    const styled = styleOf(name, encoding[name]);
    const isJson = !styled && (isNode(value) || JSON_TYPE.test(encoding[name]?.contentType ?? ''));
    return pairsOf(styled ?? { name, style: 'form', explode: true }, isJson ? jsonOf(value) : value, percent);
  });
  return joinPairs(pairs, '&');
}

/** Not a `FormData`, which rewrites line ends, and can give a part its type only by making it a file. */
function multipart(fields: Node, encoding: Node, files: ReadonlyMap<string, string | undefined>): Encoded {
  const boundary = randomUUID();
  const parts: (string | Blob)[] = [];
  const add = (name: string, content: string | Blob, type?: string): void => {
    const quoted = `"${name.replace(/["\r\n\\]/g, percent)}"`;
    const disposition = `form-data; name=${quoted}${typeof content === 'string' ? '' : `; filename=${quoted}`}`;
    parts.push(
      `--${boundary}\r\nContent-Disposition: ${disposition}\r\n`,
      type ? `Content-Type: ${type}\r\n` : '',
      '\r\n',
      content,
      '\r\n',
    );
  };
  for (const [name, value] of Object.entries(fields)) {
    const styled = styleOf(name, encoding[name]);
    const type = concrete(encoding[name]?.contentType ?? files.get(name), '');
    if (files.has(name)) for (const file of [value].flat()) add(name, blobOf(name, file), type || BYTES_TYPE);
    else if (styled) for (const pair of pairsOf(styled, value, verbatim)) add(...pair);
    else if (JSON_TYPE.test(type)) add(name, jsonOf(value), type);
    else for (const item of [value].flat()) add(name, textOf(item), isNode(item) ? 'application/json' : type);
  }
  return { type: `multipart/form-data; boundary=${boundary}`, body: new Blob([...parts, `--${boundary}--\r\n`]) };
}
