import type { Issues } from './issues.js';
import { isObject } from './json.js';
import type { Outline } from './outline.js';

/** The arguments without the undeclared ones, each of which is an issue if `issues` is given. */
export function withoutUndeclared(args: unknown, { declared }: Outline, issues: Issues | undefined): unknown {
  if (!isObject(args)) return args;
  const undeclared = Object.keys(args).filter((key) => !declared.has(key));
  if (undeclared.length === 0) return args;
  if (issues) for (const key of undeclared) issues.addUndeclared('', key, declared.keys());
  return Object.fromEntries(Object.entries(args).filter(([key]) => declared.has(key)));
}
