import { readFile } from 'node:fs/promises';
import { exchange, failureOf } from './exchange.js';

/** An object of the description. Others wrote it, and it is not validated, so any field may be anything. */
// oxlint-disable-next-line typescript/no-explicit-any
export type Node = Record<string, any>;

const DOWNLOAD_MS = 30_000;

export function isNode(value: unknown): value is Node {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An OpenAPI document, and the way through its references. */
export class Description {
  readonly #targets = new Map<string, unknown>();

  private constructor(
    readonly root: Node,
    /** Where it was downloaded from, which relative server URLs start at. */
    readonly url: string | undefined,
  ) {}

  static async load(spec: string | URL | object, headersFor: (url: URL) => [string, string][]): Promise<Description> {
    const location = typeof spec === 'string' || spec instanceof URL ? spec : undefined;
    const url = /^https?:/i.test(String(location)) ? new URL(location!) : undefined;
    try {
      const root =
        location === undefined ? spec : await parse(await (url ? download(url, headersFor) : read(location)));
      assertVersion(root);
      return new Description(root, url?.href);
    } catch (cause) {
      // A URL's query may hold a key.
      const name = url ? url.origin + url.pathname : String(location ?? 'in `spec`');
      throw new Error(`Cannot read the OpenAPI description ${name}: ${failureOf(cause)}`);
    }
  }

  /** What one `$ref` points to. */
  target(ref: string): unknown {
    if (this.#targets.has(ref)) return this.#targets.get(ref);
    if (!ref.startsWith('#/')) throw new Error(`$ref ${ref} leaves the description. Bundle it into one file.`);
    let node: unknown = this.root;
    for (const escaped of decodeURIComponent(ref).split('/').slice(1)) {
      const key = escaped.replaceAll('~1', '/').replaceAll('~0', '~');
      if (!Object.hasOwn(node ?? {}, key)) throw new Error(`$ref ${ref} leads nowhere.`);
      node = (node as Node)[key];
    }
    this.#targets.set(ref, node);
    return node;
  }

  /** A path item, parameter or body, wherever it is written. */
  follow(node: Node, within: readonly string[] = []): Node {
    if (typeof node.$ref !== 'string') return node;
    const { $ref, ...own } = node;
    if (within.includes($ref)) throw new Error(`$ref ${$ref} leads to itself.`);
    const target = this.follow(this.target($ref) as Node, [...within, $ref]);
    return Object.keys(own).length > 0 ? { ...target, ...own } : target;
  }
}

function read(path: string | URL): Promise<Uint8Array> {
  return readFile(/^file:/i.test(String(path)) ? new URL(path) : path);
}

async function download(url: URL, headersFor: (url: URL) => [string, string][]): Promise<Uint8Array> {
  const request = { url, method: 'GET', headers: new Headers(headersFor(url)) };
  const response = await exchange(request, AbortSignal.timeout(DOWNLOAD_MS));
  if (response.ok) return new Uint8Array(await response.arrayBuffer());
  await response.body?.cancel();
  throw new Error(`HTTP ${response.status} ${response.statusText}`);
}

async function parse(bytes: Uint8Array): Promise<unknown> {
  const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  // JSON is YAML too, but reading it as that takes a hundred times as long.
  return /^\s*\{\s*"/.test(text)
    ? JSON.parse(text)
    : (await import('yaml')).parse(text, { merge: true, maxAliasCount: -1 });
}

function assertVersion(root: unknown): asserts root is Node {
  const { openapi, swagger } = (root ?? {}) as Node;
  if (swagger) throw new Error('it is Swagger 2. Convert it to OpenAPI 3, for example with swagger2openapi.');
  if (!/^3(\.|$)/.test(String(openapi))) throw new Error('it has no `openapi` field with a version 3.x.');
}
