import type { Class } from './schema.js';

/** A class and its ancestors, nearest first. */
export function lineage(target: object): Class[] {
  const classes: Class[] = [];
  for (let at = target; typeof at === 'function' && at !== Function.prototype; at = Object.getPrototypeOf(at)) {
    classes.push(at as Class);
  }
  return classes;
}
