import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

export interface Manifest {
  readonly name: string;
  readonly version: string;
  readonly files: readonly string[];
  readonly dependencies?: Readonly<Record<string, string>>;
}

export function readJson<T>(file: string): T | undefined {
  return existsSync(file) ? JSON.parse(new TextDecoder().decode(readFileSync(file))) : undefined;
}

/** This program is dist/create.js in two packages, `create-tercet` and `tercet`. This is the one that is running. */
export const OWN_FOLDER = resolve(import.meta.dirname, '..');
export const OWN = readJson<Manifest>(join(OWN_FOLDER, 'package.json'))!;
export const TEMPLATES_FOLDER = join(OWN_FOLDER, OWN.name === 'tercet' ? 'packages/create/templates' : 'templates');
