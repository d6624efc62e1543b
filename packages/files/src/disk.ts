import { randomUUID } from 'node:crypto';
import { constants, existsSync } from 'node:fs';
import { access, lstat, mkdir, open, readlink, rename, rm, unlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { UserError } from 'tercet';

// Each function here takes a real path that has been checked, and follows no link that has been put on it since.

/** Where the system names the files that this process has open, if it does. */
export const DESCRIPTORS = existsSync('/proc/self/fd') ? '/proc/self/fd' : undefined;

/** Opening a FIFO would otherwise wait for a writer. */
export const READ_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** The name of a file that is still being written. */
export const UNFINISHED = /^\.tercet-[\da-f-]{36}$/;

const ABSENT = new Set(['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG', 'EACCES', 'EPERM', 'ENXIO']);

/** A `catch` handler for what is not there, as far as this process can see. */
export function absent(error: NodeJS.ErrnoException): undefined {
  if (!ABSENT.has(error.code!)) throw error;
}

/** Gives `use` a path to the same entry that goes through its open folder, which no rename can redirect. */
async function pinned<T>(real: string, use: (path: string) => Promise<T>): Promise<T> {
  if (!DESCRIPTORS) return use(real);
  const folder = await open(dirname(real), constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    const path = `${DESCRIPTORS}/${folder.fd}`;
    if ((await readlink(path)) !== dirname(real))
      throw Object.assign(new Error('The folder has been replaced.'), { code: 'ENOENT' });
    return await use(join(path, basename(real)));
  } finally {
    await folder.close();
  }
}

export function assertFits(path: string, size: number, maxBytes: number): void {
  if (size > maxBytes) throw new UserError(`${path} is too large: ${size} bytes, and the limit is ${maxBytes}.`);
}

/** The bytes of a regular file. `path` names it in the error if it is too large. */
export async function readBytes(real: string, path: string, maxBytes: number): Promise<Buffer | undefined> {
  const file = await pinned(real, (pin) => open(pin, READ_FLAGS)).catch(absent);
  try {
    const stats = await file?.stat();
    if (!stats?.isFile()) return undefined;
    assertFits(path, stats.size, maxBytes);
    return await file!.readFile();
  } finally {
    await file?.close();
  }
}

/** Readers see the old content or the new, never a part. A file that is replaced keeps its mode, and its owner if it can. */
export function writeAtomically(real: string, bytes: Uint8Array): Promise<void> {
  return pinned(real, async (path) => {
    const old = await lstat(path).catch(absent);
    // A rename needs no right to the file that it replaces.
    if (old) await access(path, constants.W_OK);
    const unfinished = join(dirname(path), `.tercet-${randomUUID()}`);
    const file = await open(unfinished, 'wx', old ? 0o600 : 0o666);
    try {
      await file.writeFile(bytes);
      if (old?.isFile()) {
        await file.chown(old.uid, old.gid).catch(() => {});
        await file.chmod(old.mode & 0o777);
      }
      await file.sync();
      await file.close();
      await rename(unfinished, path);
    } catch (error) {
      await file.close();
      await rm(unfinished, { force: true });
      throw error;
    }
  });
}

export async function makeFolders(real: string): Promise<void> {
  if (await lstat(real).catch(absent)) return;
  await makeFolders(dirname(real));
  await pinned(real, (path) => mkdir(path));
}

export function remove(real: string): Promise<void> {
  return pinned(real, unlink);
}
