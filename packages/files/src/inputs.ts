import type { JsonSchema } from 'tercet';

/** The arguments of `delete_file`, and the variables of `file:///{+path}`. */
export interface PathInput {
  readonly path: string;
}

/** The arguments of `read_file`. */
export interface ReadInput extends PathInput {
  readonly line?: number;
  readonly lines?: number;
}

/** The arguments of `list_files`. */
export interface ListInput {
  readonly folder?: string;
  readonly after?: string;
}

/** The arguments of `search_files`. */
export interface SearchInput {
  readonly query: string;
  readonly folder?: string;
  readonly regex?: boolean;
  readonly case_sensitive?: boolean;
}

/** The arguments of `write_file`. */
export interface WriteInput extends PathInput {
  readonly content: string;
  readonly encoding?: 'utf8' | 'base64';
}

/** The arguments of `edit_file`. */
export interface EditInput extends PathInput {
  readonly old_text: string;
  readonly new_text: string;
}

export function objectOf(required: Record<string, JsonSchema>, optional: Record<string, JsonSchema> = {}): JsonSchema {
  const properties = { ...required, ...optional };
  return { type: 'object', properties, required: Object.keys(required), additionalProperties: false };
}

const path = { type: 'string', description: 'Relative to the root, such as docs/intro.md' };
const folder = { type: 'string', description: 'Relative to the root. Default: the root' };

export const PATH_INPUT = objectOf({ path });

export const READ_INPUT = objectOf(
  { path },
  {
    line: { type: 'integer', minimum: 1, description: 'The first line to read. Default: 1' },
    lines: { type: 'integer', minimum: 1, description: 'How many lines to read. Default: all' },
  },
);

export const LIST_INPUT = objectOf(
  {},
  { folder, after: { type: 'string', description: 'The `next` of the page before' } },
);

export const SEARCH_INPUT = objectOf(
  { query: { type: 'string', minLength: 1, maxLength: 1000, description: 'What a line or a path must contain' } },
  {
    folder,
    regex: { type: 'boolean', description: 'The query is a JavaScript regular expression' },
    case_sensitive: { type: 'boolean' },
  },
);

export const WRITE_INPUT = objectOf(
  { path, content: { type: 'string' } },
  { encoding: { type: 'string', enum: ['utf8', 'base64'], description: 'That of content. Default: utf8' } },
);

export const EDIT_INPUT = objectOf({
  path,
  old_text: { type: 'string', minLength: 1, description: 'Text that occurs exactly once in the file' },
  new_text: { type: 'string' },
});
