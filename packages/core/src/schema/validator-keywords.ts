import type { JsonSchema } from '../model/schema.js';
import { isPattern } from './json-faults.js';
import { jsonType } from './json.js';
import type { Direction } from './transformer-metadata.js';
import type { Validation } from './validator-metadata.js';

/** What a value is to a handler. On the wire, dates and bigints are strings. */
export type Kind = 'string' | 'number' | 'integer' | 'boolean' | 'date' | 'bigint' | 'object' | 'array' | 'any';

const kinds = new Map<string | undefined, Kind>();
function implies(kind: Kind, names: string): void {
  for (const name of names.split(/\s+/)) kinds.set(name, kind);
}
implies('integer', 'isInt');
implies('number', 'isNumber min max isPositive isNegative isDivisibleBy');
implies('boolean', 'isBoolean');
implies('date', 'isDate minDate maxDate');
implies('object', 'isObject isNotEmptyObject');
implies('array', 'isArray arrayMinSize arrayMaxSize arrayNotEmpty arrayUnique arrayContains arrayNotContains');
implies(
  'string',
  `isString minLength maxLength isLength isByteLength matches contains notContains isEmail isUrl isUuid isIp isFqdn
  isDateString isIso8601 isRFC3339 isMilitaryTime isTimeZone isLocale isAlpha isAlphanumeric isAscii isLowercase
  isUppercase isNumberString isBooleanString isDecimal isHexadecimal isOctal isBase32 isBase58 isBase64 isHash isJson
  isJwt isDataURI isMagnetURI isMimeType isSemVer isPort isMacAddress isMongoId IsFirebasePushId isHexColor isRgbColor
  isHSL isCreditCard isCurrency isIBAN isBIC isBtcAddress isEthereumAddress isEAN isIsin isIsbn isISSN isISRC isTaxId
  isPassportNumber isIdentityCard isPostalCode isPhoneNumber isMobilePhone isISO31661Alpha2 isISO31661Alpha3
  isISO31661Numeric isISO4217CurrencyCode isISO6391 isLatLong isStrongPassword isSurrogatePair isMultibyte
  isFullWidth isHalfWidth isVariableWidth`,
);

/** The kind that a validation demands, if it demands one. */
export function kindDemandedBy(validation: Validation): Kind | undefined {
  return kinds.get(validation.name);
}

/** The values that a validation allows, if it lists them. */
export function valuesAllowedBy({ name, constraints = [] }: Validation): unknown[] | undefined {
  if (name === 'equals') return [constraints[0]];
  return (name === 'isIn' ? constraints[0] : name === 'isEnum' ? constraints[1] : undefined) as unknown[] | undefined;
}

/** The one kind that all of these JSON values have. */
export function kindOfValues(values: readonly unknown[]): Kind | undefined {
  return kindOfTypes(values.map(jsonType));
}

export function kindOfTypes(names: Iterable<string>): Kind | undefined {
  const types = new Set(names);
  types.delete('null');
  if (types.has('number')) types.delete('integer');
  return types.size > 1 ? 'any' : ([...types][0] as Kind | undefined);
}

const HEX = '[0-9a-fA-F]';
const PATTERNS: Record<string, string> = {
  isAscii: '^[\\x00-\\x7F]+$',
  isBooleanString: '^(true|false|1|0)$',
  isHexadecimal: `^(0[xXhH])?${HEX}+$`,
  isHexColor: `^#?(${HEX}{3,4}|${HEX}{6}|${HEX}{8})$`,
  isOctal: '^(0[oO])?[0-7]+$',
  isMongoId: `^(0[xXhH]|${HEX}{2})${HEX}{22}$`,
  isMilitaryTime: '^([01]\\d|2[0-3]):?[0-5]\\d$',
  isEthereumAddress: `^0[xX]${HEX}{40}$`,
};

/** Patterns that hold only while the decorator is given no locale or options. */
const DEFAULT_PATTERNS: Record<string, string> = {
  isAlpha: '^[a-zA-Z]+$',
  isAlphanumeric: '^[a-zA-Z0-9]+$',
  isNumberString: '^[+-]?([0-9]*[.])?[0-9]+$',
};

/** Good hints for a model, but these validators take more than the format does, and clients check results strictly. */
const INPUT_FORMATS: Record<string, string> = {
  isEmail: 'email',
  isUrl: 'uri',
  isFqdn: 'hostname',
  isDateString: 'date-time',
  isIso8601: 'date-time',
  isRFC3339: 'date-time',
};

/** The JSON Schema keywords that say what a validation says; none if JSON Schema cannot. */
export function keywordsOf(validation: Validation, kind: Kind, direction: Direction): JsonSchema {
  const { name = '', constraints: [first, second] = [] } = validation;
  const values = valuesAllowedBy(validation);
  if (values) return name === 'equals' ? { const: first } : { enum: [...new Set(values)] };
  const pattern = PATTERNS[name] ?? (first === undefined ? DEFAULT_PATTERNS[name] : undefined);
  if (pattern) return { pattern };
  if (INPUT_FORMATS[name]) return direction === 'input' ? { format: INPUT_FORMATS[name] } : {};
  switch (name) {
    case 'min':
      return Number.isFinite(first) ? { minimum: first } : {};
    case 'max':
      return Number.isFinite(first) ? { maximum: first } : {};
    case 'isPositive':
      return { exclusiveMinimum: 0 };
    case 'isNegative':
      return { exclusiveMaximum: 0 };
    case 'isDivisibleBy':
      return Number.isInteger(first) ? { multipleOf: Math.abs(first as number) } : {};
    case 'isLatitude':
      return kind === 'string' ? {} : { minimum: -90, maximum: 90 };
    case 'isLongitude':
      return kind === 'string' ? {} : { minimum: -180, maximum: 180 };
    case 'minLength':
      return { minLength: first };
    case 'maxLength':
      return { maxLength: first };
    case 'isLength':
      return { minLength: first, ...(second !== undefined && { maxLength: second }) };
    case 'isNotEmpty':
      return kind === 'string' ? { minLength: 1 } : {};
    case 'matches':
      return patternOf(first instanceof RegExp ? first : new RegExp(first as string, second as string | undefined));
    case 'contains':
      return { pattern: literal(first as string) };
    case 'notContains':
      return { not: { type: 'string', pattern: literal(first as string) } };
    case 'isUuid':
      return { format: 'uuid' };
    case 'isIp':
      return first && direction === 'input' ? { format: `ipv${first as string}` } : {};
    case 'isBase64':
      return first ? {} : { contentEncoding: 'base64' };
    case 'isJson':
      return { contentMediaType: 'application/json' };
    case 'notEquals':
      return first === undefined ? {} : { not: { const: first } };
    case 'isNotIn':
      return (first as unknown[]).length > 0 ? { not: { enum: first } } : {};
    case 'isNotEmptyObject':
      return { minProperties: 1 };
    case 'arrayMinSize':
      return { minItems: first };
    case 'arrayMaxSize':
      return { maxItems: first };
    case 'arrayNotEmpty':
      return { minItems: 1 };
    case 'arrayUnique':
      return { uniqueItems: true };
    case 'arrayContains':
      return { allOf: (first as unknown[]).map((value) => ({ contains: { const: value } })) };
    case 'arrayNotContains':
      return { not: { type: 'array', contains: { enum: first } } };
    default:
      return {};
  }
}

/** A `pattern` has no flags, so an expression that needs one is enforced but not published. */
function patternOf({ source, flags }: RegExp): JsonSchema {
  return /[imsvy]/.test(flags) || !isPattern(source) ? {} : { pattern: source };
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

/** Adds keywords to a schema so that both the old and the new hold. */
export function addKeywords(schema: Record<string, unknown>, keywords: JsonSchema): void {
  for (const [keyword, value] of Object.entries(keywords)) {
    const old = schema[keyword];
    if (old === undefined || old === value) schema[keyword] = value;
    else if (keyword.startsWith('min')) schema[keyword] = Math.max(old as number, value as number);
    else if (keyword.startsWith('max')) schema[keyword] = Math.min(old as number, value as number);
    else schema.allOf = [...((schema.allOf ?? []) as JsonSchema[]), { [keyword]: value }];
  }
}
