import type { Client, DatabaseError } from 'pg';
import { UserError } from 'tercet';
import type { Statement } from './engine.js';
import { type Description, type Fetched, type TextRow, describe, fetchRows } from './postgres-wire.js';

/** The built-in role that may read every table and do nothing else. */
const READER = 'pg_read_all_data';
/** No built-in role may both read and write, as an UPDATE with a WHERE has to. Nobody can log in as this one. */
const WRITER = 'tercet_writer';
const SYNTAX_ERROR = '42601';

const MAKE_WRITER = `
  DO $$ BEGIN
    IF to_regrole('${WRITER}') IS NULL THEN CREATE ROLE ${WRITER} NOLOGIN IN ROLE ${READER}, pg_write_all_data; END IF;
  EXCEPTION WHEN duplicate_object OR unique_violation THEN -- Another connection was first.
  END $$`;

// Every role that the user can become counts. Before version 16, one that creates roles can join any of these.
const REACH = `
  SELECT
    (SELECT rolsuper FROM pg_roles WHERE rolname = session_user) AS superuser,
    to_regrole('${READER}') IS NOT NULL AND NOT pg_is_in_recovery() AS confinable,
    (
      SELECT min(rolname::text) FROM pg_roles r
      WHERE pg_has_role(coalesce($2, session_user), r.oid, 'MEMBER') AND (
        rolsuper OR rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program')
        OR ($1 AND rolcreaterole AND current_setting('server_version_num')::int < 160000)
        OR EXISTS (
          SELECT FROM pg_proc p
          WHERE proname IN (
            'pg_read_file', 'pg_read_binary_file', 'pg_ls_dir', 'pg_stat_file', 'lo_import', 'lo_export', 'dblink_connect_u'
          ) AND has_function_privilege(r.oid, p.oid, 'EXECUTE')
        )
      )
    ) AS through`;

interface Reach {
  readonly superuser: boolean;
  readonly confinable: boolean;
  readonly through: string | null;
}

/** The role to confine a superuser's statements to. Throws if the user can reach the host's files, and cannot be confined. */
export async function confinementOf(client: Client, write: boolean): Promise<string | undefined> {
  const reachOf = async (role?: string): Promise<Reach> => (await client.query<Reach>(REACH, [write, role])).rows[0]!;
  const refuse = (cause: string): never => {
    throw new Error(
      `The PostgreSQL ${cause}: callers could reach the files of the database's host. Connect as an ordinary role, ` +
        `such as: CREATE ROLE mcp LOGIN PASSWORD '…'; ` +
        `GRANT ${write ? 'SELECT, INSERT, UPDATE, DELETE' : 'SELECT'} ON ALL TABLES IN SCHEMA public TO mcp;`,
    );
  };
  const user = await reachOf();
  if (user.through === null) return undefined;
  if (!user.superuser) refuse(`user has the rights of the role ${user.through}`);
  if (!user.confinable) refuse('user is a superuser, which is served only on a primary of version 14 or later');
  if (!write) return READER;
  await client.query(MAKE_WRITER);
  const { through } = await reachOf(WRITER);
  return through === null ? WRITER : refuse(`role ${WRITER} has the rights of the role ${through}`);
}

/**
 * Runs a superuser's statement with the rights of `role`. SET ROLE alone would not do, as the statement could undo it
 * with set_config(). PostgreSQL forbids that inside a SECURITY DEFINER function, so the statement is planned and run in
 * one, which does not outlive the transaction.
 */
export async function fetchConfined(
  client: Client,
  role: string,
  statement: Statement,
  values: TextRow,
  { parameterTypes, fields }: Description,
): Promise<Fetched> {
  const { sql, write, maxRows } = statement;
  if (values.length !== parameterTypes.length)
    throw new UserError(`The statement takes ${parameterTypes.length} parameters, and params has ${values.length}.`);
  if (!fields) await assertOnlyData(client, sql);
  const execute = `EXECUTE $1 ${await usingOf(client, parameterTypes)}`;
  const run = fields
    ? `FOR item IN ${execute} LOOP RETURN NEXT item::text; taken := taken + 1; EXIT WHEN taken > ${maxRows}; END LOOP`
    : `${execute}; GET DIAGNOSTICS taken = ROW_COUNT; RETURN NEXT taken`;
  // A commit runs deferred triggers and held cursors, and it is outside the function.
  const body = `DECLARE item record; taken int8 := 0; BEGIN ${run}; SET CONSTRAINTS ALL IMMEDIATE; END`;
  // Row security would hide rows from the role that the superuser has. Turned off, it raises an error instead.
  await client.query(`
    SET LOCAL ROLE NONE;
    CREATE FUNCTION pg_temp.confined(text, VARIADIC text[]) RETURNS SETOF text
      LANGUAGE plpgsql SECURITY DEFINER AS ${client.escapeLiteral(body)};
    ALTER FUNCTION pg_temp.confined OWNER TO ${role};
    SET LOCAL row_security = off;
    SET LOCAL ROLE ${role};
    ${write ? '' : 'SET TRANSACTION READ ONLY'}`);
  const slots = values.map((_value, index) => `$${index + 2}`).join();
  const call = `SELECT * FROM pg_temp.confined($1, VARIADIC ARRAY[${slots}]::text[])`;
  const split = fields && (([record]: TextRow): TextRow => splitRecord(record!).slice(0, fields.length));
  const fetched = await fetchRows(client, call, [sql, ...values], statement, split);
  if (write) await client.query('CLOSE ALL; DISCARD TEMP');
  return fields ? fetched : { rows: [], more: false, tag: `UPDATE ${fetched.rows[0]![0]}` };
}

/** Code that a caller defined could get itself run outside the function. PREPARE's grammar takes nothing that defines. */
async function assertOnlyData(client: Client, sql: string): Promise<void> {
  await describe(client, `PREPARE only_data AS ${sql}`).catch((error: DatabaseError) => {
    if (error.code !== SYNTAX_ERROR) throw error;
    throw new UserError(
      "With a superuser's URL, only SELECT, INSERT, UPDATE, DELETE and MERGE can run. " +
        'To change the schema, the server must connect as an ordinary role that owns it.',
    );
  });
}

async function usingOf(client: Client, types: number[]): Promise<string> {
  if (types.length === 0) return '';
  const { rows } = await client.query<{ name: string }>('SELECT format_type(unnest($1::oid[]), -1) AS name', [types]);
  return `USING ${rows.map(({ name }, index) => `$2[${index + 1}]::${name}`).join()}`;
}

/** Reads `(1,"a ""b""",)`. Quotes and backslashes are doubled inside quotes, and an empty field is null. */
function splitRecord(record: string): TextRow {
  const row: TextRow = [''];
  let quoted = false;
  for (const [piece] of record.slice(1, -1).matchAll(/[^",]+|./gs)) {
    if (piece === '"') quoted = !quoted;
    if (piece === ',' && !quoted) row.push('');
    else row[row.length - 1] += piece;
  }
  return row.map((field) => (field!.startsWith('"') ? field!.slice(1, -1).replace(/(["\\])\1/g, '$1') : field || null));
}
