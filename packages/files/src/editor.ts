import { basename, dirname, join } from 'node:path';
import { UserError } from 'tercet';
import { isText } from './content.js';
import { assertFits, makeFolders, readBytes, remove, writeAtomically } from './disk.js';
import { GITIGNORE } from './ignore-rules.js';
import type { EditInput } from './inputs.js';
import { type Tree, folderOf } from './tree.js';

const REASONS: Record<string, string> = {
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EROFS: 'the file system is read-only',
  ENOSPC: 'the disk is full',
  ENAMETOOLONG: 'the name is too long',
};

export function notFound(path: string): UserError {
  return new UserError(`${path} was not found. Paths are relative to the root; list_files shows what is there.`);
}

/** Changes the visible files of a tree, one change at a time, so that two edits of a file both count. */
export class Editor {
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly tree: Tree,
    private readonly maxBytes: number,
  ) {}

  write(path: string, bytes: Uint8Array): Promise<void> {
    return this.#change(path, (real) => this.#save(real, path, bytes));
  }

  edit({ path, old_text, new_text }: EditInput): Promise<void> {
    return this.#change(path, async (real) => {
      const bytes = await readBytes(real, path, this.maxBytes);
      if (!bytes) throw notFound(path);
      if (!isText(bytes)) throw new UserError(`${path} is not UTF-8 text, so it cannot be edited.`);
      const text = bytes.toString();
      // Models write \n whatever the file has.
      const crlf = text.includes('\r\n') && !/(?<!\r)\n/.test(text);
      const [old, fresh] = [old_text, new_text].map((each) => (crlf ? each.replace(/\r?\n/g, '\r\n') : each));
      const at = text.indexOf(old!);
      if (at < 0) throw new UserError(`old_text does not occur in ${path}. Read the file again.`);
      if (text.includes(old!, at + 1))
        throw new UserError(`old_text occurs more than once in ${path}. Include more of what is around it.`);
      await this.#save(real, path, Buffer.from(text.slice(0, at) + fresh + text.slice(at + old!.length)));
    });
  }

  delete(path: string): Promise<void> {
    return this.#change(path, async () => {
      if (!(await this.tree.locateFile(path))) throw notFound(path);
      // Of a link, it is the link that goes.
      const parent = folderOf(path).slice(0, -1);
      const folder = parent ? (await this.tree.locate(parent))?.path : '';
      if (folder === undefined || !(await this.tree.shows(folder + basename(path)))) throw notFound(path);
      await remove(join(this.tree.root, folder, basename(path)));
    });
  }

  async #save(real: string, path: string, bytes: Uint8Array): Promise<void> {
    assertFits(path, bytes.length, this.maxBytes);
    await makeFolders(dirname(real));
    await writeAtomically(real, bytes);
  }

  #change(path: string, change: (real: string) => Promise<void>): Promise<void> {
    const done = this.#last.then(async () => {
      const destination = await this.tree.destination(path);
      if (destination === undefined)
        throw new UserError(`${path} cannot be changed: it must be a file inside the root, and not a hidden one.`);
      if (basename(destination).toLowerCase() === GITIGNORE)
        throw new UserError(`${path} cannot be changed, as it decides what is hidden.`);
      await change(join(this.tree.root, destination)).catch((error: NodeJS.ErrnoException) => {
        const reason = REASONS[error.code!];
        throw reason ? new UserError(`${path} cannot be changed: ${reason}.`) : error;
      });
    });
    this.#last = done.catch(() => {});
    return done;
  }
}
