import { type JsonSchema, flattenRoot, safeNames, validate } from 'tercet';
import { type Body, type Encoded, JSON_TYPE, bodyOf } from './body.js';
import type { Description, Node } from './description.js';
import type { Declared } from './operations.js';
import type { Converted, Schemas } from './schemas.js';
import { type Styled, jsonOf } from './styles.js';

export interface Parameter extends Styled {
  readonly in: 'path' | 'query' | 'header' | 'cookie';
  readonly allowReserved: boolean;
  readonly isJson: boolean;
  readonly required: boolean;
  readonly schema: Converted;
}

/** A tool's arguments, sorted into the parts of a request. */
export interface Parts {
  readonly parameters: readonly (readonly [Parameter, unknown])[];
  readonly content: Encoded | undefined;
}

interface Argument {
  name: string;
  readonly json: Node;
  readonly required: boolean;
  /** A parameter, the name of a field of the body, or the whole body. */
  readonly target: Parameter | string | Body;
}

const DEFAULT_STYLES: Node = { path: 'simple', header: 'simple', query: 'form', cookie: 'form' };

/** Headers that OpenAPI says to ignore, that frame the message, or that would make a server act on another path or method. */
const NOT_ARGUMENTS =
  /^(accept|content-(type|length)|(proxy-)?authorization|cookie|host|connection|transfer-encoding|upgrade|expect|forwarded|x-forwarded-.*|x-(original|rewrite)-ur[il]|x-(http-)?method(-override)?)$/i;

/** How an operation's parameters and body appear as the arguments of its tool. */
export class Signature {
  readonly input: JsonSchema;
  readonly #arguments: Argument[];
  readonly #body: Body | undefined;
  /** The body's own schema, if its fields are spread among the arguments, where they cannot say all that it does. */
  readonly #spread: JsonSchema | undefined;
  #check: JsonSchema | undefined;

  /** `isConfigured` says whether the provider's options give a parameter its value. */
  constructor(
    declared: Declared,
    description: Description,
    schemas: Schemas,
    isConfigured: (parameter: Parameter) => boolean,
  ) {
    const { node, operation } = declared;
    const parameters = parametersOf(declared, description, schemas).filter(
      (parameter) => !isConfigured(parameter) && !(parameter.in === 'header' && NOT_ARGUMENTS.test(parameter.name)),
    );
    const takesBody = node.requestBody && operation.method !== 'GET' && operation.method !== 'HEAD';
    const body = (this.#body = takesBody ? bodyOf(description.follow(node.requestBody), schemas) : undefined);
    const definitions = schemas.definitions([...parameters, ...(body ? [body] : [])].map(({ schema }) => schema));
    const whole = body && { ...body.schema.json, ...definitions };
    const fields = whole && fieldsOf(whole, body.required);
    this.#spread = fields && whole;
    this.#arguments = [
      ...(fields ?? (body ? [{ name: 'body', json: body.schema.json, required: body.required, target: body }] : [])),
      ...parameters.map((target) => ({
        name: target.name,
        json: target.schema.json,
        required: target.required,
        target,
      })),
    ];
    rename(this.#arguments);
    const required = this.#arguments.filter((argument) => argument.required).map(({ name }) => name);
    this.input = {
      type: 'object',
      properties: Object.fromEntries(this.#arguments.map(({ name, json }) => [name, json])),
      ...(required.length > 0 && { required }),
      additionalProperties: false,
      ...definitions,
    };
  }

  async split(input: Readonly<Record<string, unknown>>): Promise<Parts> {
    const parameters: [Parameter, unknown][] = [];
    const fields: [string, unknown][] = [];
    let value: unknown;
    for (const { name, target } of this.#arguments) {
      const given = Object.hasOwn(input, name) ? input[name] : undefined;
      if (given === undefined) continue;
      if (typeof target === 'string') fields.push([target, given]);
      else if ('encode' in target) value = given;
      else if (given !== null) parameters.push([target, target.isJson ? jsonOf(given) : given]);
    }
    if (this.#spread && (fields.length > 0 || this.#body!.required)) {
      this.#check ??= { ...flattenRoot(this.#spread), ...this.#spread, type: 'object' };
      value = await validate(this.#check, Object.fromEntries(fields));
    }
    return { parameters, content: value === undefined ? undefined : this.#body!.encode(value) };
  }
}

function parametersOf(
  { node, pathItem, operation }: Declared,
  description: Description,
  schemas: Schemas,
): Parameter[] {
  const written = new Map<string, Node>();
  const inPath = Array.from(operation.path.matchAll(/\{([^}]+)\}/g), ([, name]) => name!);
  // Descriptions forget some. What they do declare replaces these.
  const implied = inPath.map((name) => ({ name, in: 'path', schema: { type: 'string' } }));
  for (const each of [...implied, ...(pathItem.parameters ?? []), ...(node.parameters ?? [])]) {
    const parameter = description.follow(each);
    const { name, in: place } = parameter;
    if (typeof name !== 'string' || !DEFAULT_STYLES[place]) {
      throw new Error(`The parameter "${name}" needs a name, and an \`in\` of path, query, header or cookie.`);
    }
    if (place !== 'path' || inPath.includes(name))
      written.set(`${place} ${place === 'header' ? name.toLowerCase() : name}`, parameter);
  }
  return Array.from(written.values(), (parameter) => {
    const { name, in: place, style = DEFAULT_STYLES[place], explode = style === 'form', description: text } = parameter;
    const [type = '', media] = Object.entries<Node>(parameter.content ?? {})[0] ?? [];
    const schema = schemas.convert((media ?? parameter).schema);
    return {
      name,
      in: place,
      style,
      explode,
      allowReserved: parameter.allowReserved === true,
      isJson: JSON_TYPE.test(type),
      required: place === 'path' || parameter.required === true,
      schema: typeof text === 'string' ? { ...schema, json: { ...schema.json, description: text } } : schema,
    };
  });
}

/** The fields of a body that is an object of known fields and nothing else. */
function fieldsOf(schema: JsonSchema, isRequired: boolean): Argument[] | undefined {
  const { properties = {}, required = [], additionalProperties, patternProperties } = flattenRoot(schema) as Node;
  const names = [...new Set<string>([...Object.keys(properties), ...required])];
  if (names.length === 0 || additionalProperties || patternProperties || !isOnlyFields(schema)) return undefined;
  return names.map((name) => ({
    name,
    json: properties[name] ?? {},
    required: isRequired && required.includes(name),
    target: name,
  }));
}

/** Whether no alternative is an array, a scalar or a free-form object, which fields could not express. */
function isOnlyFields({ type = 'object', properties, anyOf = [], oneOf = [] }: Node): boolean {
  const isShaped = (branch: Node): boolean =>
    branch.type === 'null' ||
    (isOnlyFields(branch) && Boolean(properties ?? branch.$ref ?? flattenRoot(branch).properties));
  return type.includes('object') && [...anyOf, ...oneOf].every(isShaped);
}

/** Makes the names distinct, and ones that model APIs accept. The body keeps its names, and a parameter gains its place. */
function rename(all: readonly Argument[]): void {
  const taken = new Set<string>();
  for (const argument of all) {
    const { name, target } = argument;
    const place = typeof target === 'object' && 'in' in target ? target.in : 'body';
    if (!/^[\w.-]{1,64}$/.test(name)) argument.name = safeNames([name])[0]!;
    while (taken.has(argument.name)) argument.name = safeNames([`${argument.name}_${place}`])[0]!;
    taken.add(argument.name);
  }
}
