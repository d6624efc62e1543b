import { type Stats, existsSync, lstatSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { LRUCache } from 'lru-cache';
import { absent } from './disk.js';

export const GITIGNORE = '.gitignore';

/** One file of patterns. A path from the root becomes one from its folder by losing `drop` characters and gaining `lead`. */
interface Layer {
  readonly patterns: Ignore;
  readonly stamp: string;
  readonly lead: string;
  readonly drop: number;
}

/** The files of patterns that apply in a folder, nearest first. */
export type Layers = readonly Layer[];

/** The nearest file that says anything of a path decides. A folder's path ends in a slash. */
export function isIgnored(layers: Layers, path: string): boolean {
  for (const { patterns, lead, drop } of layers) {
    const { ignored, unignored } = patterns.test(lead + path.slice(drop));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** Every read asks this of each folder on its way, and most have no such file. A rejection for each would cost half the read. */
function statsOf(file: string): Stats | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch (error) {
    return absent(error as NodeJS.ErrnoException);
  }
}

/** Git's ignore rules for a root, as they are on disk at each use. */
export class IgnoreRules {
  readonly #compiled = new LRUCache<string, Ignore>({ max: 2000 });
  /** The folders above the root in its repository, outermost first. */
  readonly #above: string[] = [];
  readonly #repository: string | undefined;

  constructor(
    private readonly root: string,
    private readonly ignorecase: boolean,
  ) {
    let folder = root;
    while (!existsSync(join(folder, '.git')) && folder !== dirname(folder))
      this.#above.unshift((folder = dirname(folder)));
    this.#repository = existsSync(join(folder, '.git')) ? folder : undefined;
  }

  compile(patterns: string | readonly (string | Ignore)[]): Ignore {
    return ignore({ ignorecase: this.ignorecase, allowRelativePaths: true }).add(patterns);
  }

  /** What applies to the root from outside. A root that is itself ignored was chosen on purpose, so then nothing does. */
  async outer(): Promise<Layers> {
    if (!this.#repository) return [];
    const leadFrom = (folder: string): string =>
      folder === this.root ? '' : `${relative(folder, this.root).replaceAll(sep, '/')}/`;
    const files = await Promise.all([
      ...this.#above.toReversed().map((folder) => this.#read(join(folder, GITIGNORE), leadFrom(folder), 0)),
      this.#read(join(this.#repository, '.git/info/exclude'), leadFrom(this.#repository), 0),
    ]);
    const layers = files.flat();
    return this.#above.length > 0 && isIgnored(layers, '') ? [] : layers;
  }

  /** What applies inside a folder that is not ignored, given what applies around it. */
  async inside(folder: string, around: Layers): Promise<Layers> {
    const inherited = around.map((layer) => {
      const path = layer.lead + folder.slice(layer.drop);
      if (!path || !layer.patterns.ignores(path)) return layer;
      // A nearer file has taken this folder back, so this one must not go on to ignore all that is in it.
      return { ...layer, patterns: this.compile([layer.patterns, `!/${path.replace(/[\\*?[\]]/g, '\\$&')}`]) };
    });
    return [...(await this.#read(join(this.root, folder, GITIGNORE), '', folder.length)), ...inherited];
  }

  async #read(file: string, lead: string, drop: number): Promise<Layer[]> {
    const stats = statsOf(file);
    if (!stats?.isFile()) return [];
    const stamp = `${file} ${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    const patterns = this.#compiled.get(stamp) ?? this.compile(new TextDecoder().decode(await readFile(file)));
    this.#compiled.set(stamp, patterns);
    return [{ patterns, stamp, lead, drop }];
  }
}
