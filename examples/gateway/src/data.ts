import { fileURLToPath } from 'node:url';

/** A path in this example's `data` folder. */
export function data(name: string): string {
  return fileURLToPath(new URL(`../data/${name}`, import.meta.url));
}
