import type { JsonSchema } from 'tercet';

const COMBINATORS = ['anyOf', 'oneOf', 'allOf'];
const FIELD_NAME = /^[\w.-]{1,64}$/;

function* nested(schema: unknown, path: string): Generator<[JsonSchema, string]> {
  if (typeof schema !== 'object' || schema === null) return;
  const node = schema as JsonSchema;
  yield [node, path];
  for (const key of ['properties', '$defs', 'definitions']) {
    for (const [name, child] of Object.entries(node[key] ?? {})) yield* nested(child, `${path}.${name}`);
  }
  for (const key of ['items', 'prefixItems']) for (const child of [node[key]].flat()) yield* nested(child, `${path}[]`);
  for (const key of [...COMBINATORS, 'additionalProperties']) {
    for (const child of [node[key]].flat()) yield* nested(child, path);
  }
}

/** What makes widely used clients or model APIs refuse a tool's input schema, and often the whole list with it. */
export function rejectionsOf(root: JsonSchema): string[] {
  const faults: string[] = [];
  const fault = (what: string, fix: string): number => faults.push(`Clients reject its schema: ${what}. ${fix}.`);
  if (root.type !== 'object') fault('the root is not an object', "Set type: 'object'");
  else if (!root.properties) fault('the root has no `properties`', 'Add them, even if empty');
  for (const keyword of [...COMBINATORS, 'enum', 'not'].filter((key) => key in root)) {
    fault(`the root has \`${keyword}\``, 'Make it one object, as flattenRoot() does, or move that into a field');
  }
  for (const name of Object.keys(root.properties ?? {}).filter((key) => !FIELD_NAME.test(key))) {
    fault(`a field is named "${name}"`, 'Use 1 to 64 letters, digits, "_", "." and "-"');
  }
  for (const [schema, path] of nested(root, 'input')) {
    if ([schema.type].flat().includes('array') && schema.items === undefined) {
      fault(`${path} is an array with no \`items\``, 'Say what it holds');
    }
    if (Array.isArray(schema.items)) fault(`${path} has a list as \`items\``, 'Write `prefixItems`');
    if ([schema.exclusiveMinimum, schema.exclusiveMaximum].some((bound) => typeof bound === 'boolean')) {
      fault(`${path} has a boolean as an exclusive bound`, 'Give the number there');
    }
    if (typeof schema.$ref === 'string' && !schema.$ref.startsWith('#')) {
      fault(`${path} refers to ${schema.$ref}`, 'Put its target under `$defs`');
    }
  }
  return faults;
}
