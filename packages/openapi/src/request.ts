import { UserError } from 'tercet';
import type { ApiRequest } from './exchange.js';
import type { Operation } from './operations.js';
import type { Parameter, Parts } from './signature.js';
import { expand, joinPairs, pairsOf, percent, reserved, verbatim } from './styles.js';

/** What the provider's options put into every request. No argument replaces any of it. */
export interface Configured {
  readonly base: URL;
  /** By their names in lower case. */
  readonly headers: ReadonlyMap<string, string>;
}

export function isConfigured(
  { base, headers }: Configured,
  { name, in: place }: Pick<Parameter, 'name' | 'in'>,
): boolean {
  if (place === 'query') return base.searchParams.has(name);
  if (place === 'header') return headers.has(name.toLowerCase());
  return (
    place === 'cookie' &&
    (headers.get('cookie') ?? '').split(';').some((cookie) => cookie.trim().startsWith(`${name}=`))
  );
}

export function requestFor(
  { method, path }: Operation,
  { parameters, content }: Parts,
  configured: Configured,
  accept: string,
): ApiRequest {
  const placed = (place: Parameter['in']): Parts['parameters'] =>
    parameters.filter(([parameter]) => parameter.in === place);
  const pairs = (place: 'query' | 'cookie'): [string, string][] => {
    const all = placed(place).flatMap(([parameter, value]) =>
      pairsOf(parameter, value, parameter.allowReserved && place === 'query' ? reserved : percent),
    );
    // An exploded object chooses its own names, so they are checked here and not only when the tool is made.
    const taken = all.find(([name]) => isConfigured(configured, { name: decodeURIComponent(name), in: place }));
    if (taken) throw new UserError(`"${taken[0]}" is set by the server, and no argument can replace it.`);
    return all;
  };

  // Some descriptions tell operations on one path apart by a fragment or a fixed query.
  const [route = '', fixed] = fill(path.split('#')[0]!, placed('path')).split('?');
  const url = new URL(configured.base);
  url.pathname = `${url.pathname.replace(/\/+$/, '')}/${route.replace(/^\//, '')}`;
  url.search = [url.search.slice(1), fixed, joinPairs(pairs('query'), '&')].filter(Boolean).join('&');

  const headers = new Headers({ accept, ...(content && { 'content-type': content.type }) });
  for (const [parameter, value] of placed('header')) {
    const text = expand(parameter, value, verbatim);
    if (/[^\t -~]/.test(text))
      throw new UserError(`${parameter.name} is a header, so it takes only printable ASCII on one line.`);
    headers.set(parameter.name, text);
  }
  // A body's type is the body's to say: a multipart one holds its boundary.
  for (const [name, value] of configured.headers) if (name !== 'content-type' || !content) headers.set(name, value);
  const cookies = [headers.get('cookie'), joinPairs(pairs('cookie'), '; ')].filter(Boolean).join('; ');
  if (cookies) headers.set('cookie', cookies);
  return { url, method, headers, body: content?.body };
}

function fill(template: string, parameters: Parts['parameters']): string {
  return template.replace(/[^/]*\{[^/]*/g, (segment) => {
    const filled = segment.replace(/\{([^}]+)\}/g, (_all, name: string) => {
      const [parameter, value] = parameters.find(([each]) => each.name === name) ?? [];
      const text = parameter && expand(parameter, value, percent);
      if (!text) throw new UserError(`${name} is part of the path, so it cannot be empty.`);
      return text;
    });
    // Slashes are escaped, but some servers decode them, or cut off a ";", before they resolve the dots.
    if (/(^|%2F|%5C)\.\.?($|%2F|%5C|%3B|;)/.test(filled)) {
      throw new UserError(`${segment} is part of the path, so it cannot be or hold the segment "." or "..".`);
    }
    return filled;
  });
}
