import { type OutputUnit, type SchemaDraft, Validator } from '@cfworker/json-schema';
import type { Issue, JsonSchema } from '../model/schema.js';
import { type Issues, REQUIRED, childPath, excerpt, isStackOverflow } from './issues.js';
import { type JsonObject, isObject, pointerKeys, valueAt } from './json.js';

/** Adds what is wrong with a JSON value to `issues`. No message holds a value. */
export type JsonCheck = (value: unknown, path: string, issues: Issues) => void;

/** Errors that only announce the errors after them. */
const HEADINGS = new Set(
  '$ref $recursiveRef $dynamicRef allOf if properties patternProperties additionalProperties unevaluatedProperties dependentSchemas items prefixItems additionalItems unevaluatedItems'.split(
    ' ',
  ),
);
const MAX_ALTERNATIVE_ERRORS = 8;

/** The check for a JSON Schema. Its validator is built on first use. */
export function jsonCheck(schema: JsonSchema): JsonCheck {
  let check: JsonCheck | undefined;
  return (value, path, issues) => (check ??= build(schema))(value, path, issues);
}

function build(schema: JsonSchema): JsonCheck {
  // The validator writes to the schema that it is given.
  const { $schema, ...copy } = JSON.parse(JSON.stringify(schema)) as JsonObject;
  const draft = draftOf(String($schema));
  // A reference may reach a subschema from under `not` or `anyOf`, where the validator must decide.
  const checkUnique = JSON.stringify(copy).includes('"#/properties/') ? undefined : takeUniqueItems(copy);
  const thorough = new Validator(copy, draft, false);
  const errorsOf = (value: unknown): OutputUnit[] => {
    try {
      return thorough.validate(value).errors;
    } catch (error) {
      // The validator passes its errors as arguments, of which there can be too many.
      if (!isStackOverflow(error)) throw error;
      return new Validator(copy, draft, true).validate(value).errors;
    }
  };
  return (value, path, issues) => {
    for (const issue of explain(errorsOf(value), value, path)) {
      issues.add(issue.path, issue.message);
      if (issues.full) return;
    }
    checkUnique?.(value, path, issues);
  };
}

function draftOf(uri: string): SchemaDraft {
  if (/draft-0[67]/.test(uri)) return '7';
  if (uri.includes('draft-04')) return '4';
  return uri.includes('2019-09') ? '2019-09' : '2020-12';
}

function* explain(errors: OutputUnit[], value: unknown, base: string): Generator<Issue> {
  for (let index = 0; index < errors.length; index++) {
    const error = errors[index]!;
    if (HEADINGS.has(error.keyword)) continue;
    const path = pathOf(error.instanceLocation, value, base);
    if (error.keyword === 'anyOf' || error.keyword === 'oneOf') {
      const first = index + 1;
      while (errors[index + 1] && belongsTo(errors[index + 1]!, error)) index++;
      const branches = errors.slice(first, Math.min(index + 1, first + MAX_ALTERNATIVE_ERRORS * 2));
      const reasons = [...explain(branches, value, base)].map((issue) =>
        issue.path === path ? issue.message : `${issue.path} ${issue.message}`,
      );
      const detail = [...new Set(reasons)].slice(0, MAX_ALTERNATIVE_ERRORS).join('; ');
      yield {
        path,
        message: `must fit ${error.keyword === 'oneOf' ? 'exactly ' : ''}one of its alternatives (${detail})`,
      };
    } else if (error.keyword === 'required') {
      yield { path: childPath(path, /"(.*)"/s.exec(error.error)?.[1] ?? ''), message: REQUIRED };
    } else yield { path, message: messageOf(error) };
  }
}

function belongsTo(error: OutputUnit, union: OutputUnit): boolean {
  // A `false` schema's error does not say where the schema is.
  return error.keyword === 'false' || error.keywordLocation.startsWith(`${union.keywordLocation}/`);
}

function pathOf(pointer: string, value: unknown, base: string): string {
  let path = base;
  let node = value;
  for (const key of pointerKeys(pointer)) {
    path = childPath(path, Array.isArray(node) ? Number(key) : excerpt(key));
    node = valueAt(node, [key]);
  }
  return path;
}

/** The validator's sentence, without the value that it quotes. */
function messageOf({ keyword, error }: OutputUnit): string {
  if (keyword === 'false') return 'is not allowed';
  return error
    .replace(/\.$/, '')
    .replace(/^Instance type "\w+" is invalid\. Expected/, 'must be of type')
    .replace(/^Instance does not match any of/, 'must be one of')
    .replace(/^Instance does not match (?!")/, 'must be ')
    .replace(/^(?:-?\d\S*|String|Array|Instance) /, '')
    .replace(/\(\d+ < (\d+)\)/, '(at least $1)')
    .replace(/\(\d+ > (\d+)\)/, '(at most $1)');
}

/** Takes `uniqueItems` away from the validator, whose check is quadratic, wherever it plainly applies. */
function takeUniqueItems(schema: unknown): JsonCheck | undefined {
  if (!isObject(schema)) return undefined;
  const unique = schema.uniqueItems === true;
  delete schema.uniqueItems;
  const item = schema.prefixItems ? undefined : takeUniqueItems(schema.items);
  const properties = Object.entries(schema.properties ?? {}).flatMap(([key, child]) => {
    const check = takeUniqueItems(child);
    return check ? [{ key, check }] : [];
  });
  if (!unique && !item && properties.length === 0) return undefined;
  return (value, path, issues) => {
    for (const { key, check } of properties) check(valueAt(value, [key]), childPath(path, key), issues);
    if (!Array.isArray(value)) return;
    if (unique && new Set(value.map(canonical)).size < value.length) issues.add(path, 'must not hold an item twice');
    if (item) for (const [index, child] of value.entries()) item(child, childPath(path, index), issues);
  };
}

function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, child: unknown) =>
    isObject(child) ? Object.fromEntries(Object.entries(child).sort(([a], [b]) => (a < b ? -1 : 1))) : child,
  );
}
