import { UserError } from 'tercet';
import { isNode } from './description.js';

/** How a parameter or a form field is written. */
export interface Styled {
  readonly name: string;
  readonly style: string;
  readonly explode: boolean;
}

type Escape = (text: string) => string;

export const verbatim: Escape = (text) => text;

/** Leaves only what RFC 3986 calls unreserved. */
export const percent: Escape = (text) =>
  encodeURIComponent(Buffer.from(text).toString()).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );

/** For `allowReserved`. What would end the value, or change its meaning in a query, is still escaped. */
export const reserved: Escape = (text) =>
  percent(text).replace(/%(3A|2F|3F|40|21|24|27|28|29|2A|2C)/g, decodeURIComponent);

const DELIMITERS: Record<string, string> = { spaceDelimited: ' ', pipeDelimited: '|' };

/** JSON, unless it holds a 64-bit integer that was rounded on its way here, and may now be another record's id. */
export function jsonOf(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) => {
    if (typeof item !== 'number' || Math.abs(item) <= Number.MAX_SAFE_INTEGER || Math.abs(item) > 2 ** 64) return item;
    throw new UserError(`The number ${item} is too large to be exact, so it was not sent.`);
  });
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : value === null ? '' : jsonOf(value);
}

/** The escaped names and values of a parameter in a query, a cookie, a form or a matrix. */
export function pairsOf({ name, style, explode }: Styled, value: unknown, escape: Escape): [string, string][] {
  const pair = (key: string, item: unknown): [string, string] => [escape(key), escape(textOf(item))];
  if (style === 'deepObject' && typeof value === 'object' && value !== null) {
    return Object.entries(value).flatMap(([key, item]) =>
      pairsOf({ name: `${name}[${key}]`, style, explode }, item, escape),
    );
  }
  if (explode && Array.isArray(value)) return value.map((item) => pair(name, item));
  if (explode && isNode(value)) {
    return Object.entries(value).flatMap(([key, items]) => [items].flat().map((item) => pair(key, item)));
  }
  const items = itemsOf(value, escape);
  return items.length > 0 ? [[escape(name), items.join(DELIMITERS[style] ? escape(DELIMITERS[style]) : ',')]] : [];
}

export function joinPairs(pairs: readonly [string, string][], separator: string): string {
  return pairs.map(([name, value]) => `${name}=${value}`).join(separator);
}

/** A parameter in a path or a header. */
export function expand(styled: Styled, value: unknown, escape: Escape): string {
  const { style, explode } = styled;
  if (style === 'matrix')
    return pairsOf(styled, value, escape)
      .map(([name, text]) => (text ? `;${name}=${text}` : `;${name}`))
      .join('');
  const separator = style === 'label' && explode ? '.' : ',';
  const text =
    explode && isNode(value)
      ? joinPairs(pairsOf(styled, value, escape), separator)
      : itemsOf(value, escape).join(separator);
  return style === 'label' ? `.${text}` : text;
}

function itemsOf(value: unknown, escape: Escape): string[] {
  const items: unknown[] = isNode(value) ? Object.entries(value).flat() : [value].flat();
  return items.map((item) => escape(textOf(item)));
}
