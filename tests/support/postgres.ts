import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { onPath } from './needs.js';
import { eventually, freePort } from './processes.js';

const DEBIAN = '/usr/lib/postgresql';

/** PostgreSQL's `initdb`, if it is installed. Debian keeps it off the PATH. */
export const INITDB =
  onPath('initdb') ??
  (existsSync(DEBIAN) ? readdirSync(DEBIAN) : [])
    .map((version) => join(DEBIAN, version, 'bin/initdb'))
    .findLast(existsSync);

export interface Postgres {
  /** The cluster's own scratch folder, which its processes may read and write. */
  readonly folder: string;
  /** The URL of a user whose password is `sample-password`. Default: the superuser. */
  url(user?: string): string;
  /** Runs SQL as the superuser, and gives the rows. */
  admin(sql: string): Promise<any[]>;
  stop(): Promise<void>;
}

/** Starts a cluster of its own on a free port. */
export async function startPostgres(): Promise<Postgres> {
  const folder = mkdtempSync(join(tmpdir(), 'tercet-postgres-'));
  // PostgreSQL refuses to run as root.
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  const owner = process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined;
  if (owner) chownSync(folder, owner.uid, owner.gid);
  const options = { ...owner, cwd: folder };
  writeFileSync(join(folder, 'password'), 'sample-password');
  const flags = '-D data -U postgres -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync';
  execFileSync(INITDB!, flags.split(' '), options);

  const port = await freePort();
  const program = join(dirname(realpathSync(INITDB!)), 'postgres');
  const server = spawn(program, ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', '', '-F'], {
    ...options,
    stdio: 'ignore',
  });
  const exited = once(server, 'exit');
  const url = (user = 'postgres') => `postgres://${user}:sample-password@127.0.0.1:${port}/postgres`;
  const admin = async (sql: string) => {
    const client = new pg.Client(url());
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  };
  const stop = async () => {
    server.kill('SIGQUIT');
    await exited;
    rmSync(folder, { recursive: true, force: true });
  };
  await eventually(() => admin('SELECT 1'), 60_000).catch(async (error) => {
    await stop();
    throw error;
  });
  return { folder, url, admin, stop };
}
