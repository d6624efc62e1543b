import { loadPeer } from 'tercet';
import type { Engine } from './engine.js';
import { PostgresConnection } from './postgres-connection.js';

const nameOf = (oid: string): string => `(
  SELECT CASE WHEN pg_table_is_visible(r.oid) THEN r.relname::text ELSE s.nspname || '.' || r.relname END
  FROM pg_class r JOIN pg_namespace s ON s.oid = r.relnamespace WHERE r.oid = ${oid}
)`;

const columnsOf = (table: string, numbers: string): string => `(
  SELECT json_agg(attname ORDER BY place)
  FROM unnest(${numbers}) WITH ORDINALITY AS listed(number, place)
  JOIN pg_attribute ON attrelid = ${table} AND attnum = number
)`;

const INDEXED = columnsOf('t.oid', '(indkey::int2[])[0:indnkeyatts - 1]');

const LISTED = `
  FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace
  WHERE t.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT t.relispartition
    AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
    AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(t.oid, 'SELECT, INSERT, UPDATE')`;

const TABLE = `
  SELECT json_build_object(
    'name', $1::text,
    'kind', CASE WHEN t.relkind IN ('v', 'm') THEN 'view' ELSE 'table' END,
    'comment', obj_description(t.oid, 'pg_class'),
    'columns', (
      SELECT coalesce(json_agg(json_build_object(
        'name', attname, 'type', format_type(atttypid, atttypmod), 'default', pg_get_expr(adbin, adrelid),
        'nullable', NOT attnotnull, 'comment', col_description(t.oid, attnum)
      ) ORDER BY attnum), '[]')
      FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
      WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped
    ),
    'primaryKey', coalesce((SELECT ${INDEXED} FROM pg_index WHERE indrelid = t.oid AND indisprimary), '[]'),
    'uniqueKeys', (
      SELECT coalesce(json_agg(${INDEXED} ORDER BY indexrelid), '[]') FROM pg_index
      WHERE indrelid = t.oid AND indisunique AND NOT indisprimary AND indpred IS NULL AND indexprs IS NULL
    ),
    'foreignKeys', (
      SELECT coalesce(json_agg(json_build_object(
        'columns', ${columnsOf('conrelid', 'conkey')},
        'references', json_build_object('table', ${nameOf('confrelid')}, 'columns', ${columnsOf('confrelid', 'confkey')})
      ) ORDER BY k.oid), '[]')
      FROM pg_constraint k WHERE conrelid = t.oid AND contype = 'f' AND conparentid = 0
    )
  ) ${LISTED} AND $1::text IN (t.relname::text, n.nspname || '.' || t.relname) AND ${nameOf('t.oid')} = $1::text`;

export function postgres(url: string, write: boolean): Engine {
  // Otherwise the driver takes pieces of the password for the host or the database, and its errors name those.
  if (/^postgres:\/\/[^/?#]*(?:[/#][^?]*|\?[^=]*)@/.test(url))
    throw new Error("SqlProvider's url is malformed. Percent-encode any /, ?, # or @ in its password.");
  return {
    guide:
      'The dialect is PostgreSQL, with $1, $2… as placeholders. The view information_schema.columns shows the tables.',
    namesSql: `SELECT ${nameOf('t.oid')} ${LISTED}`,
    tableSql: TABLE,
    async connect() {
      const { Client } = (await loadPeer('pg', () => import('pg'))).default;
      const settings = { connectionString: url, connectionTimeoutMillis: 10_000, fallback_application_name: 'tercet' };
      return PostgresConnection.open(async () => {
        try {
          // Without a listener, a connection that breaks would end the process.
          const client = new Client(settings).on('error', () => {});
          await client.connect();
          return client;
        } catch (error) {
          const { message, code } = error as NodeJS.ErrnoException;
          throw new Error(`Cannot connect to PostgreSQL: ${message || code}`);
        }
      }, write);
    },
  };
}
