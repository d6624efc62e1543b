import { safeNames } from 'tercet';
import { type Description, type Node, isNode } from './description.js';

/** One operation of the API. */
export interface Operation {
  /** Its tool's name, without the prefix of a mount. */
  readonly name: string;
  readonly operationId: string | undefined;
  /** In capitals. */
  readonly method: string;
  /** As the description has it, such as `/pets/{id}`. */
  readonly path: string;
  readonly tags: readonly string[];
}

/** An operation, and where the description declares it. */
export interface Declared {
  readonly operation: Operation;
  readonly node: Node;
  readonly pathItem: Node;
}

// `fetch` does not send TRACE, whose answer would show our credentials.
const METHODS = ['get', 'head', 'options', 'post', 'put', 'patch', 'delete'];

/** Every operation, so that no name depends on which are published. */
export function operationsOf(description: Description, skip: (what: string, error: unknown) => void): Declared[] {
  const found = Object.entries<unknown>(description.root.paths ?? {}).flatMap(([path, item]) => {
    if (!isNode(item) || path.startsWith('x-')) return [];
    try {
      const pathItem = description.follow(item);
      return METHODS.filter((method) => isNode(pathItem[method])).map((method) => {
        const node: Node = pathItem[method];
        const operationId = node.operationId ? String(node.operationId) : undefined;
        return { path, method, operationId, node, pathItem };
      });
    } catch (error) {
      skip(path, error);
      return [];
    }
  });
  const uses = new Map<string | undefined, number>();
  for (const { operationId } of found) uses.set(operationId, (uses.get(operationId) ?? 0) + 1);
  const names = safeNames(
    found.map(({ operationId, method, path }) =>
      operationId && uses.get(operationId) === 1 ? operationId : `${operationId ?? ''} ${method} ${path}`,
    ),
  );
  return found.map(({ operationId, method, path, node, pathItem }, index) => ({
    operation: { name: names[index]!, operationId, method: method.toUpperCase(), path, tags: [node.tags ?? []].flat() },
    node,
    pathItem,
  }));
}

export function onlyReads({ method }: Operation): boolean {
  return method === 'GET' || method === 'HEAD' || method === 'OPTIONS';
}

/** The URL that the description gives for an operation. */
export function serverOf({ root }: Description, { node, pathItem }: Declared): string {
  const server: Node | undefined = node.servers?.[0] ?? pathItem.servers?.[0] ?? root.servers?.[0];
  return String(server?.url ?? '/').replace(
    /\{([^}]*)\}/g,
    (all, name: string) => server?.variables?.[name]?.default ?? all,
  );
}

/** A server's URL may be relative to the description's own. */
export function absolute(text: string, { url }: Description): URL {
  if (URL.canParse(text, url) && !text.includes('{')) return new URL(text, url);
  throw new Error(`The OpenAPI description names no full server URL (it has "${text}"). Set \`baseUrl\`.`);
}
