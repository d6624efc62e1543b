import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { TEMPLATES_FOLDER } from './own-package.js';
import { sameBuild } from './same-build.js';

/** What a folder may hold and still count as empty. */
const NOT_FILES = ['.git', '.DS_Store'];

/** Why a project cannot be put there, if it cannot. */
export function obstacleAt(folder: string): string | undefined {
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isDirectory()) return `${folder} is a file. Choose another name.`;
  const isEmpty = readdirSync(folder).every((name) => NOT_FILES.includes(name));
  return isEmpty ? undefined : `${folder} is not empty, so nothing was written. Choose a new or empty folder.`;
}

/** A name that npm, Docker and MCP clients all take. */
function nameOf(folder: string): string {
  const words = basename(folder)
    .normalize('NFKD')
    .replaceAll(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z\d]+/g);
  const name = words?.join('-') ?? 'my-server';
  // A package cannot import another of its own name.
  return name === 'tercet' ? 'tercet-server' : name;
}

/** Writes the common files and the template's own. `{{key}}` in them is filled in, and `_name` becomes `.name`. */
export function scaffold(path: string, template: string): void {
  const folder = resolve(path);
  const values: Record<string, string> = {
    name: nameOf(folder),
    tercet: JSON.stringify(sameBuild(folder)).slice(1, -1),
    start: template === 'http' ? 'node --env-file-if-exists=.env dist/server.mjs' : 'node dist/server.mjs',
    token: randomBytes(24).toString('base64url'),
  };
  for (const source of ['common', template].map((name) => join(TEMPLATES_FOLDER, name))) {
    for (const file of readdirSync(source, { recursive: true, encoding: 'utf8' })) {
      if (!statSync(join(source, file)).isFile()) continue;
      // npm drops .gitignore from packages, and tools take any package.json for a package.
      const target = join(folder, file.replace(/^_/, '.').replace(/\.template$/, ''));
      const text = readFileSync(join(source, file), 'utf8').replaceAll(/{{(\w+)}}/g, (_, key: string) => values[key]!);
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, text, { flag: 'wx', mode: file === '_env' ? 0o600 : undefined });
    }
  }
}
