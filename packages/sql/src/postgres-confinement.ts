import type { Client } from 'pg';
import { UserError } from 'tercet';
import type { Statement } from './engine.js';
import { type Description, type Fetched, type TextRow, fetchRows } from './postgres-wire.js';

/** The built-in role that may read every table and do nothing else. */
export const READER = 'pg_read_all_data';

// Every role that the user can become counts. Before version 16, one that creates roles can join any of these.
const REACH = `
  SELECT
    (SELECT rolsuper FROM pg_roles WHERE rolname = session_user) AS superuser,
    to_regrole('${READER}') IS NOT NULL AND NOT pg_is_in_recovery() AS confinable,
    (
      SELECT min(rolname::text) FROM pg_roles r
      WHERE pg_has_role(session_user, r.oid, 'MEMBER') AND (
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

/** Whether statements must run confined. Throws if the user can reach the host's files, and cannot be confined. */
export async function needsConfinement(client: Client, write: boolean): Promise<boolean> {
  const { rows } = await client.query<{ superuser: boolean; confinable: boolean; through: string | null }>(REACH, [
    write,
  ]);
  const { superuser, confinable, through } = rows[0]!;
  if (through === null) return false;
  if (superuser && confinable && !write) return true;
  const cause = superuser
    ? `is a superuser, which is served only ${write ? 'without write: true' : 'on a primary of version 14 or later'}`
    : `has the rights of the role ${through}`;
  throw new Error(
    `The PostgreSQL user ${cause}: callers could reach the files of the database's host. Connect as an ordinary role, ` +
      `such as: CREATE ROLE mcp LOGIN PASSWORD '…'; ` +
      `GRANT ${write ? 'SELECT, INSERT, UPDATE, DELETE' : 'SELECT'} ON ALL TABLES IN SCHEMA public TO mcp;`,
  );
}

/**
 * Runs a superuser's query with the rights of `READER`. SET ROLE alone would not do, as the query could undo it with
 * set_config(). PostgreSQL forbids that inside a SECURITY DEFINER function, so the query is planned and run in one,
 * which goes when the transaction is rolled back.
 */
export async function fetchConfined(
  client: Client,
  statement: Statement,
  values: TextRow,
  { parameterTypes, fields }: Description,
): Promise<Fetched> {
  if (values.length !== parameterTypes.length)
    throw new UserError(`The statement takes ${parameterTypes.length} parameters, and params has ${values.length}.`);
  const types = await client.query<{ name: string }>('SELECT format_type(unnest($1::oid[]), -1) AS name', [
    parameterTypes,
  ]);
  const using = types.rows.map(({ name }, index) => `$2[${index + 1}]::${name}`).join();
  const body = `
    DECLARE item record; taken int := 0;
    BEGIN
      FOR item IN EXECUTE $1 ${using && `USING ${using}`} LOOP
        RETURN NEXT item::text;
        taken := taken + 1;
        EXIT WHEN taken > ${statement.maxRows};
      END LOOP;
    END`;
  // Row security would hide rows from READER that the superuser has. Turned off, it raises an error instead.
  await client.query(`
    SET LOCAL ROLE NONE;
    CREATE FUNCTION pg_temp.confined(text, VARIADIC text[]) RETURNS SETOF text
      LANGUAGE plpgsql SECURITY DEFINER AS ${client.escapeLiteral(body)};
    ALTER FUNCTION pg_temp.confined OWNER TO ${READER};
    SET LOCAL row_security = off;
    SET LOCAL ROLE ${READER};
    SET TRANSACTION READ ONLY`);
  const slots = values.map((_value, index) => `$${index + 2}`).join();
  const call = `SELECT * FROM pg_temp.confined($1, VARIADIC ARRAY[${slots}]::text[])`;
  return fetchRows(client, call, [statement.sql, ...values], statement, ([record]) =>
    splitRecord(record!).slice(0, fields!.length),
  );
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
