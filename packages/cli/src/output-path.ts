import { readFileSync, statSync } from 'node:fs';
import { Misuse } from './problem.js';
import { shown, userPath } from './project.js';

/**
 * The file that a flag names for output. It is an easy slip to put the entry there, so a file that exists is replaced
 * only if it is empty, or its name or text shows it to be of the kind that the flag writes.
 */
export function outputPath(flag: string, given: string, kind: { what: string; name: RegExp; text: RegExp }): string {
  const file = userPath(given);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (/[\\/]$/.test(given) || (stats && !stats.isFile())) {
    throw new Misuse(`${flag} takes the file to write, and ${given} is not a file.`);
  }
  if (stats?.size && !kind.name.test(file) && !kind.text.test(readFileSync(file, 'utf8'))) {
    throw new Misuse(`${flag} takes the file to write. ${shown(file)} is not ${kind.what}, so it is left as it was.`);
  }
  return file;
}
