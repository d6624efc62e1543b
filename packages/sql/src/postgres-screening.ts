import { UserError } from 'tercet';

// PostgreSQL itself keeps callers from writing and from the host's files. These are the two gaps that it offers no way
// to close, so they are closed by name.

/** What would get a name past this file: the built-in functions that take one in a string, and escapes. */
const INDIRECT = String.raw`\b(?:(?:query|table|schema|database|cursor)_to_xml\w*|ts_stat|ts_rewrite)\b|\bU&"`;

/** Before version 16 it can reset a transaction to read-write, and no rollback undoes a change to a sequence. */
const LIFTS_READ_ONLY = new RegExp(String.raw`\bset_config\b|${INDIRECT}`, 'i');

/** The catalogues with passwords or samples of them, which come with the right to read all data. */
const HOLDS_PASSWORDS = new RegExp(
  String.raw`\b(?:pg_(?:authid|shadow|user_mapping|subscription|statistic|stats|toast\w*)|_pg_user_mappings)\b|${INDIRECT}`,
  'i',
);

/** Throws if a read-only or confined statement names what this session cannot hold back. */
export function screen(sql: string, { confined, version }: { confined: boolean; version: number }): void {
  if (!confined && version >= 160_000) return;
  const [name] = (confined ? HOLDS_PASSWORDS : LIFTS_READ_ONLY).exec(sql) ?? [];
  const when = confined ? "with a superuser's URL" : 'on a read-only database before PostgreSQL 16';
  if (name) throw new UserError(`${name} cannot be used ${when}.`);
}
