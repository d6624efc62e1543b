import type { Answer, SqlValue, Statement } from './engine.js';

/** What a statement gave. */
export interface QueryResult {
  readonly columns: string[];
  /** In the order of `columns`, so that a repeated name loses nothing. */
  readonly rows: SqlValue[][];
  /** Rows were left out, and `note` says why. A value is never cut. */
  readonly truncated: boolean;
  readonly note?: string;
  /** How many rows it inserted, updated or deleted. */
  readonly changes?: number;
}

/** Keeps the rows that fit the statement's limits. */
export function resultOf({ columns, rows, more, changes }: Answer, { maxRows, maxChars }: Statement): QueryResult {
  let room = maxChars - JSON.stringify(columns).length;
  const overflow = rows.findIndex((row) => (room -= JSON.stringify(row).length + 1) < 0);
  const kept = overflow < 0 ? rows : rows.slice(0, overflow);
  const truncated = more || overflow >= 0;
  const note =
    kept.length === maxRows
      ? `Truncated: only the first ${maxRows} rows are here. Filter, aggregate, or page with LIMIT and OFFSET.`
      : `Truncated after ${kept.length} rows, as the next would pass ${maxChars} characters. ` +
        'Select fewer columns, take part of a long value with substr(), or page with LIMIT and OFFSET.';
  return { columns, rows: kept, truncated, ...(truncated && { note }), ...(changes !== undefined && { changes }) };
}
