import type {
  Client,
  Prompt,
  Resource,
  ResourceTemplateType,
  StandardSchemaV1,
  Tool,
} from '@modelcontextprotocol/client';
import type { Log } from 'tercet';
import type { Sdk } from './transports.js';

/** All that an upstream publishes. */
export interface Listing {
  readonly tools: readonly Tool[];
  readonly prompts: readonly Prompt[];
  readonly resources: readonly Resource[];
  readonly resourceTemplates: readonly ResourceTemplateType[];
  readonly completes: boolean;
}

export const NOTHING: Listing = { tools: [], prompts: [], resources: [], resourceTemplates: [], completes: false };

const MAX_PAGES = 10_000;

/** The SDK's own schemas refuse a whole page over one odd item. */
const UNCHECKED: StandardSchemaV1<unknown, Record<string, unknown>> = {
  '~standard': {
    version: 1,
    vendor: 'tercet',
    validate: (value: unknown) => ({ value: value as Record<string, unknown> }),
  },
};

export async function listingOf(client: Client, sdk: Sdk, log: Log): Promise<Listing> {
  const has = client.getServerCapabilities() ?? {};

  async function all<T>(
    offered: unknown,
    method: string,
    field: string,
    isValid: (item: unknown) => boolean,
  ): Promise<T[]> {
    const items: T[] = [];
    const cursors = new Set<unknown>();
    for (let cursor: unknown; offered && !cursors.has(cursor);) {
      if (cursors.add(cursor).size > MAX_PAGES) throw new Error(`${method} has over ${MAX_PAGES} pages.`);
      const page: Record<string, unknown> = await client
        .request({ method, params: cursor === undefined ? {} : { cursor } }, UNCHECKED)
        .catch((error: unknown) => {
          // Servers with resources often have no templates, and no handler for them either.
          if ((error as { code?: unknown }).code === sdk.ProtocolErrorCode.MethodNotFound) return {};
          throw error;
        });
      for (const item of (page[field] ?? []) as ({ name?: unknown } | null)[]) {
        if (isValid(item)) items.push(item as T);
        else log.warn(`An item of ${method} is not valid, so it is left out`, { name: item?.name });
      }
      cursor = page.nextCursor ?? undefined;
    }
    return items;
  }

  const [tools, prompts, resources, resourceTemplates] = await Promise.all([
    all<Tool>(has.tools, 'tools/list', 'tools', sdk.isSpecType.Tool),
    all<Prompt>(has.prompts, 'prompts/list', 'prompts', sdk.isSpecType.Prompt),
    all<Resource>(has.resources, 'resources/list', 'resources', sdk.isSpecType.Resource),
    all<ResourceTemplateType>(
      has.resources,
      'resources/templates/list',
      'resourceTemplates',
      sdk.isSpecType.ResourceTemplate,
    ),
  ]);
  return { tools, prompts, resources, resourceTemplates, completes: has.completions !== undefined };
}
