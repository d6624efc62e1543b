import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import {
  type Capability,
  type Content,
  type Context,
  type Guards,
  type Page,
  Provider,
  type ResourceInstance,
  UserError,
  audio,
  embed,
  image,
  resource,
  tool,
} from 'tercet';
import { type FileContent, contentOf, mimeTypeOf } from './content.js';
import { absent, readBytes } from './disk.js';
import { Editor, notFound } from './editor.js';
import * as inputs from './inputs.js';
import type { EditInput, ListInput, PathInput, ReadInput, SearchInput, WriteInput } from './inputs.js';
import { type SearchResult, Searcher } from './search.js';
import { type Entry, Tree, type Visibility, isFolder, keyOf } from './tree.js';
import { Watcher } from './watcher.js';

export interface FileOptions extends Guards, Visibility {
  /** The folder to serve. */
  readonly root: string;
  /** Adds `write_file`, `edit_file` and `delete_file`. Default: `false`. */
  readonly write?: boolean;
  /** A larger file is neither read, searched nor written. Default: 5 MiB. */
  readonly maxBytes?: number;
  /** A search is stopped after this long. Default: 10,000. */
  readonly searchMs?: number;
  /** Announces changes on disk. Default: `true`. */
  readonly watch?: boolean;
}

const BASE = 'file:///';
const TEMPLATE = `${BASE}{+path}`;
const PAGE = 500;
const READS = { readOnly: true, openWorld: false };
const WRITES = { readOnly: false, destructive: true, openWorld: false };

/** Serves a folder: its files as resources, and tools to list, read, search and, if allowed, change them. */
export class FileProvider extends Provider {
  readonly #options: FileOptions & { maxBytes: number; searchMs: number };
  #tree: Tree | undefined;
  #editor: Editor | undefined;
  #watcher: Watcher | undefined;
  #searcher: Searcher | undefined;

  constructor(options: FileOptions) {
    super(options);
    const { maxBytes = 5 * 2 ** 20, searchMs = 10_000 } = options;
    for (const [name, limit] of Object.entries({ maxBytes, searchMs })) {
      if (!Number.isInteger(limit) || limit < 1 || limit >= 2 ** 31)
        throw new RangeError(`FileProvider's ${name} must be a whole number above 0 and below 2 ** 31.`);
    }
    this.#options = { ...options, maxBytes, searchMs };
  }

  override capabilities(): Capability[] {
    this.#watch(this.#files);
    const reading = [
      resource<PathInput>({
        uri: TEMPLATE,
        name: 'file',
        description: 'A file, by its path from the root',
        list: (ctx, page) => this.listResources(ctx, page),
        complete: { path: (typed, ctx) => this.completePath(typed, ctx) },
        run: async ({ path }, ctx) => {
          const content = await this.read(path, ctx);
          return content && embed(ctx.uri!, content.data, content.mimeType);
        },
      }),
      tool<ListInput>({
        name: 'list_files',
        description: 'List the files and folders in a folder. A folder ends in a slash.',
        input: inputs.LIST_INPUT,
        ...READS,
        run: (input, ctx) => this.listFiles(input, ctx),
      }),
      tool<ReadInput>({
        name: 'read_file',
        description: 'Read a file, or some of its lines.',
        input: inputs.READ_INPUT,
        ...READS,
        run: (input, ctx) => this.readFile(input, ctx),
      }),
      tool<SearchInput>({
        name: 'search_files',
        description: 'Find the lines of text files, and the paths, that contain a text or match a pattern.',
        input: inputs.SEARCH_INPUT,
        ...READS,
        run: (input, ctx) => this.searchFiles(input, ctx),
      }),
    ];
    if (this.#options.write !== true) return reading;
    return [
      ...reading,
      tool<WriteInput>({
        name: 'write_file',
        description: 'Create a file, with its folders, or replace all of its content.',
        input: inputs.WRITE_INPUT,
        ...WRITES,
        idempotent: true,
        run: (input, ctx) => this.writeFile(input, ctx),
      }),
      tool<EditInput>({
        name: 'edit_file',
        description: 'Replace one passage of a text file.',
        input: inputs.EDIT_INPUT,
        ...WRITES,
        idempotent: false,
        run: (input, ctx) => this.editFile(input, ctx),
      }),
      tool<PathInput>({
        name: 'delete_file',
        description: 'Delete a file.',
        input: inputs.PATH_INPUT,
        ...WRITES,
        idempotent: true,
        run: (input, ctx) => this.deleteFile(input, ctx),
      }),
    ];
  }

  /** What a visible file holds. The resource and `read_file` both come here. */
  async read(path: string, _ctx?: Context): Promise<FileContent | undefined> {
    const place = await this.#files.locateFile(path);
    if (place) this.#watcher?.follow(place);
    const bytes = place && (await readBytes(place.real, path, this.#options.maxBytes));
    return bytes && contentOf(path, bytes);
  }

  /** One page of the files, as resources. */
  async listResources(ctx: Context, { after = BASE, limit }: Page): Promise<ResourceInstance[]> {
    const page: Promise<ResourceInstance>[] = [];
    for await (const { path, key, real } of this.#files.files('', after.slice(BASE.length))) {
      const instance = { uri: BASE + key, name: path, mimeType: mimeTypeOf(path) };
      const sized = sizeOf(real).then((size) => ({ ...instance, size }));
      if (page.push(sized) === limit || ctx.signal.aborted) break;
    }
    return Promise.all(page);
  }

  /** The files and folders that continue a path. */
  async completePath(typed: string, _ctx: Context): Promise<string[]> {
    const start = typed.lastIndexOf('/') + 1;
    const entries = (await this.#entries(typed.slice(0, start))) ?? [];
    const lower = typed.toLowerCase();
    return entries.map(({ path }) => path).filter((path) => path.toLowerCase().startsWith(lower));
  }

  /** The tool `list_files`. */
  async listFiles(
    { folder = '', after }: ListInput,
    _ctx: Context,
  ): Promise<{ entries: { path: string; size?: number }[]; next?: string }> {
    const all = await this.#entries(tidy(folder));
    if (!all) throw notFound(folder);
    const rest = all.filter(({ key }) => after === undefined || key > after);
    const page = rest.slice(0, PAGE);
    const entries = page.map(async ({ path, link }) => {
      const real = link ? (await this.#files.locateFile(path))?.real : join(this.#files.root, path);
      return { path, size: real && !isFolder(path) ? await sizeOf(real) : undefined };
    });
    return { entries: await Promise.all(entries), next: rest.length > PAGE ? page.at(-1)!.key : undefined };
  }

  /** The tool `read_file`. */
  async readFile({ path, line = 1, lines = Infinity }: ReadInput, ctx: Context): Promise<string | Content> {
    const content = await this.read(tidy(path), ctx);
    if (!content) throw notFound(path);
    const { data, mimeType } = content;
    if (typeof data !== 'string') {
      if (/^image\/(?:png|jpeg|gif|webp)$/.test(mimeType)) return image(data, mimeType);
      return mimeType.startsWith('audio/') ? audio(data, mimeType) : embed(BASE + keyOf(tidy(path)), data, mimeType);
    }
    if (line === 1 && lines === Infinity) return data;
    const all = data.split(/(?<=\n)/);
    if (line > all.length) throw new UserError(`${path} ends at line ${all.length}.`);
    return all.slice(line - 1, line - 1 + lines).join('');
  }

  /** The tool `search_files`. */
  async searchFiles(input: SearchInput, ctx: Context): Promise<SearchResult> {
    const folder = await this.#folder(tidy(input.folder ?? ''));
    if (folder === undefined) throw notFound(input.folder!);
    return this.#searches.search(this.#files.files(folder), input, ctx.signal);
  }

  /** The tool `write_file`. */
  async writeFile({ path, content, encoding = 'utf8' }: WriteInput, _ctx: Context): Promise<string> {
    const bytes = Buffer.from(content, encoding);
    // Node decodes what it can of bad base64, and says nothing.
    if (encoding === 'base64' && bytes.toString('base64').replaceAll('=', '') !== content.replace(/[\s=]/g, ''))
      throw new UserError('content is not base64.');
    await this.#changes.write(tidy(path), bytes);
    return `Wrote ${bytes.length} bytes to ${path}.`;
  }

  /** The tool `edit_file`. */
  async editFile(input: EditInput, _ctx: Context): Promise<string> {
    await this.#changes.edit({ ...input, path: tidy(input.path) });
    return `Edited ${input.path}.`;
  }

  /** The tool `delete_file`. */
  async deleteFile({ path }: PathInput, _ctx: Context): Promise<string> {
    await this.#changes.delete(tidy(path));
    return `Deleted ${path}.`;
  }

  /** Made on first use, so that a subclass's `onStart` may create the root. */
  get #files(): Tree {
    return (this.#tree ??= new Tree(this.#options.root, this.#options));
  }

  get #changes(): Editor {
    if (this.#options.write !== true) throw new Error('This FileProvider only reads. Give it write: true.');
    return (this.#editor ??= new Editor(this.#files, this.#options.maxBytes));
  }

  get #searches(): Searcher {
    if (this.#searcher) return this.#searcher;
    const searcher = new Searcher(this.#options);
    this.defer(() => {
      this.#searcher = undefined;
      return searcher.close();
    });
    return (this.#searcher = searcher);
  }

  #watch(tree: Tree): void {
    if (this.#watcher || this.#options.watch === false) return;
    const watcher = (this.#watcher = new Watcher(tree, this.log, ({ paths, listChanged }) => {
      for (const path of paths) this.updated(BASE + keyOf(path));
      if (listChanged) this.listChanged(TEMPLATE);
    }));
    this.defer(() => {
      this.#watcher = undefined;
      return watcher.close();
    });
  }

  async #folder(given: string): Promise<string | undefined> {
    const name = given.replace(/^\.$|\/$/, '');
    const path = name && (await this.#files.locate(name))?.path;
    return path !== undefined && isFolder(path) ? path : undefined;
  }

  /** A folder's entries, without the links that lead to no visible file. */
  async #entries(given: string): Promise<Entry[] | undefined> {
    const folder = await this.#folder(given);
    if (folder === undefined) return undefined;
    const entries: Entry[] = [];
    for (const entry of await this.#files.entries(folder)) {
      if (!entry.link || (await this.#files.locateFile(entry.path))) entries.push(entry);
    }
    return entries;
  }
}

/** Models often start a relative path with `./`. */
function tidy(path: string): string {
  return path.replace(/^\.\//, '');
}

async function sizeOf(real: string): Promise<number | undefined> {
  return (await lstat(real).catch(absent))?.size;
}
