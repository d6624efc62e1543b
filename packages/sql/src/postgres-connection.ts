import type { Client, DatabaseError, QueryResult } from 'pg';
import { UserError } from 'tercet';
import { type Answer, type Connection, READ_ONLY, STATELESS, type Statement, refusal } from './engine.js';
import { confinementOf, fetchConfined } from './postgres-confinement.js';
import { screen } from './postgres-screening.js';
import { fromPostgres, toPostgres } from './postgres-values.js';
import { describe, fetchRows } from './postgres-wire.js';

/** The driver holds a whole row in memory, and a row can be a gigabyte. */
const MAX_ROW_MIB = 16;
/** PostgreSQL's own timeout comes this much after ours, for when this process is gone. */
const GRACE_MS = 1000;

const COUNTED_TAG = /^(?:INSERT \d+|UPDATE|DELETE|MERGE) (\d+)$/;
const SESSION_TAG = /^(?:BEGIN|START|COMMIT|ROLLBACK|SAVEPOINT|SET|RESET|PREPARE|DECLARE|LISTEN|COPY)\b/;

/** A PostgreSQL session. */
export class PostgresConnection implements Connection {
  usable = true;
  readonly #connect: () => Promise<Client>;
  readonly #client: Client;
  /** The role that a superuser's statements run as. */
  #role: string | undefined;
  /** The server process that is running a statement for us. */
  #backend: number | undefined;
  #version = 0;
  #failure: UserError | undefined;
  #closing: Promise<void> | undefined;

  private constructor(connect: () => Promise<Client>, client: Client) {
    this.#connect = connect;
    this.#client = client.on('error', () => (this.usable = false));
    let pending = 0;
    client.connection.on('message', () => (pending = 0));
    client.connection.stream.on('data', (chunk: Buffer) => {
      if ((pending += chunk.length) <= MAX_ROW_MIB * 2 ** 20) return;
      this.#failure = new UserError(`A row is too large: over ${MAX_ROW_MIB} MiB. Take part of it with substr().`);
      client.connection.stream.pause();
      void this.close();
    });
  }

  static async open(connect: () => Promise<Client>, write: boolean): Promise<Connection> {
    const connection = new PostgresConnection(connect, await connect());
    try {
      connection.#role = await confinementOf(connection.#client, write);
      return connection;
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  async run(statement: Statement): Promise<Answer> {
    try {
      await this.#begin(statement);
      const answer = await this.#perform(statement);
      if (!this.usable) throw new Error('The connection was closed before the commit.');
      await this.#client.query(statement.write ? 'COMMIT' : 'ROLLBACK');
      return answer;
    } catch (error) {
      await this.#tidy('ROLLBACK');
      throw this.#failure ?? explain(error as DatabaseError, statement);
    } finally {
      this.#backend = undefined;
      await this.#tidy('DISCARD ALL');
    }
  }

  close(): Promise<void> {
    this.usable = false;
    return (this.#closing ??= this.#end());
  }

  async #begin({ write, timeoutMs }: Statement): Promise<void> {
    const results = (await this.#client.query(`
      BEGIN ${this.#role ? `READ WRITE; SET LOCAL ROLE ${this.#role}` : write ? '' : 'READ ONLY'};
      SET LOCAL statement_timeout = ${timeoutMs + GRACE_MS};
      SET LOCAL DateStyle = ISO;
      SET LOCAL bytea_output = hex;
      SET LOCAL extra_float_digits = 3;
      SELECT pg_backend_pid() AS id, current_setting('server_version_num')::int AS version`)) as unknown as QueryResult<{
      id: number;
      version: number;
    }>[];
    ({ id: this.#backend, version: this.#version } = results.at(-1)!.rows[0]!);
  }

  async #perform(statement: Statement): Promise<Answer> {
    const description = await describe(this.#client, statement.sql);
    const { fields = [] } = description;
    // A read-only transaction would still take COMMIT, SET, COPY and DO. None of those gives rows.
    if (!statement.write && !description.fields) throw refusal(READ_ONLY);
    if (this.#role || !statement.write)
      screen(statement.sql, { confined: Boolean(this.#role), version: this.#version });
    const values = statement.params.map(toPostgres);
    const fetched = await (this.#role
      ? fetchConfined(this.#client, this.#role, statement, values, description)
      : fetchRows(this.#client, statement.sql, values, statement));
    const { rows, more, tag = '' } = fetched;
    if (SESSION_TAG.test(tag)) throw refusal(STATELESS);
    const changes = COUNTED_TAG.exec(tag)?.[1];
    return {
      columns: fields.map(({ name }) => name),
      rows: rows.map((row) => row.map((text, index) => fromPostgres(text, fields[index]!.dataTypeID))),
      more,
      changes: changes === undefined ? undefined : Number(changes),
      reshaped: changes === undefined && !description.fields && tag !== '',
    };
  }

  async #tidy(sql: string): Promise<void> {
    if (this.usable) await this.#client.query(sql).catch(() => (this.usable = false));
  }

  /** A query runs on after its socket closes, and can catch a cancellation, so its process is ended from outside. */
  async #end(): Promise<void> {
    const backend = this.#backend;
    if (backend !== undefined) {
      // If this fails too, statement_timeout is left.
      const other = await this.#connect().catch(() => undefined);
      await other?.query('SELECT pg_terminate_backend($1)', [backend]).catch(() => {});
      await other?.end();
      this.#client.connection.stream.destroy();
    }
    await this.#client.end();
  }
}

/** What the database says of a statement is for the caller. A broken connection is not. */
function explain(error: DatabaseError, { write }: Statement): Error {
  if (error.severity === undefined) return error;
  const lead = error.code === '25006' && !write ? READ_ONLY : undefined;
  return refusal([lead, error.message, error.detail, error.hint].filter(Boolean).join('\n'));
}
