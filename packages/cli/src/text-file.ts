import { readFileSync } from 'node:fs';
import { Problem } from './problem.js';

/** A user's file as text, without a byte order mark, or `undefined` if there is no such file. */
export function readText(file: string): string | undefined {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') return undefined;
    if (error instanceof TypeError) throw new Problem(`${file} is not UTF-8 text. Save it as UTF-8.`);
    throw new Problem(`${file} cannot be read: ${message}`);
  }
}
