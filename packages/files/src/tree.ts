import { type Stats, realpathSync, statSync } from 'node:fs';
import { lstat, readdir, realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import type { Ignore } from 'ignore';
import { LRUCache } from 'lru-cache';
import { UNFINISHED, absent } from './disk.js';
import { IgnoreRules, type Layers, isIgnored } from './ignore-rules.js';

/** Which files are served. */
export interface Visibility {
  /** Serves files and folders whose names start with a dot, except `.git`. Default: `false`. */
  readonly dotfiles?: boolean;
  /** Hides what Git ignores. Default: `true`. */
  readonly gitignore?: boolean;
  /** More to hide, as `.gitignore` patterns from the root. No file in the folder can take these back. */
  readonly hide?: readonly string[];
}

/** A visible file, folder or link. */
export interface Entry {
  /** From the root, with `/` between its parts, and after a folder's. The root's own is empty. */
  readonly path: string;
  /** That path as it is in a URI, which is what lists are sorted by. */
  readonly key: string;
  readonly link: boolean;
}

/** Where a path leads. */
export interface Place {
  /** The path from the root that has no links in it. */
  readonly path: string;
  readonly real: string;
  readonly stats: Stats;
}

/** A folder's time of change moves in steps, so a listing that is this close to it may have missed a change. */
const CLOCK_STEP_MS = 50;
const COARSE_CLOCK_STEP_MS = 2000;
const MAX_PATH = 4096;

// On Windows these would be a separator, a drive or a stream, or would be dropped from the name.
const MISSPELT = process.platform === 'win32' ? /^$|[\0\\:]|[. ]$/ : /^\.{0,2}$|\0/;

export function keyOf(path: string): string {
  return encodeURIComponent(path).replaceAll('%2F', '/');
}

/** The folder that holds a path, in the form of an entry's path. */
export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/', path.length - 2) + 1);
}

export function isFolder(path: string): boolean {
  return path === '' || path.endsWith('/');
}

/** What is visible under a root. Every answer is checked against the disk, so none depends on a watcher. */
export class Tree {
  readonly root: string;
  readonly #visibility: Visibility;
  readonly #rules: IgnoreRules;
  readonly #hidden: Ignore | undefined;
  readonly #listings = new LRUCache<string, { stamp: string; entries: Entry[] }>({
    maxSize: 500_000,
    sizeCalculation: ({ entries }) => entries.length + 1,
  });

  constructor(root: string, visibility: Visibility) {
    if (!root) throw new Error('The root folder is missing. Pass { root }.');
    if (!statSync(root, { throwIfNoEntry: false })?.isDirectory())
      throw new Error(`The root ${resolve(root)} does not exist, or is not a folder.`);
    this.root = realpathSync.native(root);
    this.#visibility = visibility;
    this.#rules = new IgnoreRules(this.root, ignoresCase(this.root));
    this.#hidden = visibility.hide && this.#rules.compile(visibility.hide);
  }

  /** Where a caller's path leads, if both that path and its end are visible. */
  async locate(given: string): Promise<Place | undefined> {
    if (!isWellSpelt(given)) return undefined;
    const real = await realpath(join(this.root, given)).catch(absent);
    if (real === undefined || !(real + sep).startsWith(join(this.root, sep))) return undefined;
    const path = real.slice(join(this.root, sep).length).replaceAll(sep, '/');
    const stats = await lstat(real).catch(absent);
    if (!stats?.isFile() && !stats?.isDirectory()) return undefined;
    const end = stats.isDirectory() && path ? '/' : '';
    const visible = (await this.shows(path + end)) && (path === given || (await this.shows(given + end)));
    return visible ? { path: path + end, real, stats } : undefined;
  }

  async locateFile(given: string): Promise<Place | undefined> {
    const place = await this.locate(given);
    return place?.stats.isFile() ? place : undefined;
  }

  /** The path, with no links in it, that a write to a caller's path would go to, if it would be visible. */
  async destination(given: string): Promise<string | undefined> {
    if (!isWellSpelt(given) || !(await this.shows(given))) return undefined;
    let existing = given;
    while (existing && !(await lstat(join(this.root, existing)).catch(absent)))
      existing = folderOf(existing).slice(0, -1);
    if (existing === given) return (await this.locateFile(given))?.path;
    const folder = existing ? (await this.locate(existing))?.path : '';
    if (folder === undefined || !isFolder(folder)) return undefined;
    const path = folder + given.slice(existing ? existing.length + 1 : 0);
    return (await this.shows(path)) ? path : undefined;
  }

  /** Whether the rules let a path be seen, if it exists. */
  async shows(path: string): Promise<boolean> {
    const layers = await this.#layers(folderOf(path));
    return layers !== undefined && (path === '' || !this.#hides(path, layers));
  }

  /** A folder's entries, by key. It gives the same array while nothing has changed. */
  async entries(folder: string): Promise<readonly Entry[]> {
    const layers = await this.#layers(folder);
    return layers ? this.#list(folder, layers) : [];
  }

  /** The files under a folder whose keys sort above `after`, in that order. Links to folders are not entered. */
  async *files(folder = '', after = '', given?: Layers): AsyncGenerator<Entry & { real: string }> {
    const layers = given ?? (await this.#layers(folder));
    if (!layers) return;
    for (const entry of await this.#list(folder, layers)) {
      const { path, key, link } = entry;
      if (isFolder(path)) {
        if (key > after || after.startsWith(key)) yield* this.files(path, after, await this.#inside(path, layers));
      } else if (key > after) {
        const real = link ? (await this.locateFile(path))?.real : join(this.root, path);
        if (real) yield { ...entry, real };
      }
    }
  }

  /** The ignore rules inside a folder, unless it is hidden. */
  async #layers(folder: string): Promise<Layers | undefined> {
    if (folder === '') return this.#visibility.gitignore === false ? [] : this.#inside('', await this.#rules.outer());
    const around = await this.#layers(folderOf(folder));
    return !around || this.#hides(folder, around) ? undefined : this.#inside(folder, around);
  }

  async #inside(folder: string, around: Layers): Promise<Layers> {
    return this.#visibility.gitignore === false ? [] : this.#rules.inside(folder, around);
  }

  #hides(path: string, layers: Layers): boolean {
    const name = path.slice(folderOf(path).length);
    if (name.startsWith('.') && (!this.#visibility.dotfiles || /^\.git\/?$/i.test(name) || UNFINISHED.test(name)))
      return true;
    return this.#hidden?.ignores(path) || isIgnored(layers, path);
  }

  async #list(folder: string, layers: Layers): Promise<readonly Entry[]> {
    const real = resolve(this.root, folder);
    const began = Date.now();
    const stats = await lstat(real).catch(absent);
    if (!stats?.isDirectory()) return [];
    const stamp = [stats.ino, stats.ctimeMs, ...layers.map((layer) => layer.stamp)].join();
    const known = this.#listings.get(folder);
    if (known?.stamp === stamp) return known.entries;

    const found = await readdir(real, { withFileTypes: true }).catch(absent);
    if (!found || (await realpath(real).catch(absent)) !== real) return [];
    const entries: Entry[] = [];
    for (const [index, item] of found.entries()) {
      if (index % 5000 === 4999) await breathe();
      const path = folder + item.name + (item.isDirectory() ? '/' : '');
      const link = item.isSymbolicLink();
      if ((link || item.isFile() || item.isDirectory()) && !this.#hides(path, layers))
        entries.push({ path, key: keyOf(path), link });
    }
    entries.sort((a, b) => (a.key < b.key ? -1 : 1));
    const step = stats.ctimeMs % 1000 === 0 ? COARSE_CLOCK_STEP_MS : CLOCK_STEP_MS;
    if (began - stats.ctimeMs > step) this.#listings.set(folder, { stamp, entries });
    return entries;
  }
}

function isWellSpelt(path: string): boolean {
  // A lone surrogate has no URI, and would be written as another character.
  return path.length <= MAX_PATH && !/\p{Cs}/u.test(path) && !path.split('/').some((part) => MISSPELT.test(part));
}

/** Where `SECRET` opens `secret`, a pattern for one has to hide the other. Git finds that out in the same way. */
function ignoresCase(folder: string): boolean {
  const name = basename(folder);
  const other = name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase();
  if (other === name) return name !== '' && ignoresCase(dirname(folder));
  return statSync(join(dirname(folder), other), { throwIfNoEntry: false })?.ino === statSync(folder).ino;
}
