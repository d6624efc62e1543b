import { type Issues, childPath, excerpt } from './issues.js';
import { isObject } from './json.js';
import type { Outline } from './outline.js';

const LONG = 200;

/** Whether the value holds an array too long for the validator's own check of `uniqueItems`, which is quadratic. */
export function holdsLongArray(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return (Array.isArray(value) && value.length > LONG) || Object.values(value).some(holdsLongArray);
}

/** Checks `uniqueItems` in linear time, wherever every alternative asks for it. */
export function checkUnique(value: unknown, outline: Outline | undefined, path: string, issues: Issues): void {
  if (!outline || typeof value !== 'object' || value === null) return;
  if (!Array.isArray(value)) {
    for (const [key, child] of Object.entries(value)) {
      checkUnique(child, outline.property(key), childPath(path, excerpt(key)), issues);
    }
    return;
  }
  if (outline.unique && new Set(value.map(canonical)).size < value.length)
    issues.add(path, 'must not hold an item twice');
  for (const [index, item] of value.entries()) checkUnique(item, outline.item(index), childPath(path, index), issues);
}

function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, child: unknown) =>
    isObject(child) ? Object.fromEntries(Object.entries(child).sort(([a], [b]) => (a < b ? -1 : 1))) : child,
  );
}
