import { UserError } from 'tercet';

/** A value in a result. What a JSON number cannot hold exactly is a string, and bytes are `{ base64 }`. */
export type SqlValue = string | number | boolean | null | { readonly base64: string };

/** A value for a placeholder. */
export type SqlParameter = SqlValue | bigint;

export interface Statement {
  readonly sql: string;
  readonly params: readonly SqlParameter[];
  readonly write: boolean;
  readonly maxRows: number;
  /** A connection may stop collecting rows once their values are longer than this. */
  readonly maxChars: number;
  readonly timeoutMs: number;
}

export interface Answer {
  readonly columns: string[];
  readonly rows: SqlValue[][];
  /** There were rows beyond these. */
  readonly more: boolean;
  readonly changes?: number;
  /** The statement may have changed the schema. */
  readonly reshaped?: boolean;
}

/** Runs one statement at a time, each in a transaction of its own, and keeps nothing of one for the next. */
export interface Connection {
  readonly usable: boolean;
  run(statement: Statement): Promise<Answer>;
  /** Also stops the statement that is running. It never rejects. */
  close(): Promise<void>;
}

/** What differs between kinds of database. */
export interface Engine {
  /** Tells the model the dialect, its placeholders, and where the schema is. */
  readonly guide: string;
  /** Gives the name of each table and view. */
  readonly namesSql: string;
  /** Gives a `Table` as JSON for the name in its one parameter. */
  readonly tableSql: string;
  connect(): Promise<Connection>;
}

const MAX_MESSAGE = 2000;

/** The database's own complaint, which may quote a value of any size. */
export function refusal(message: string): UserError {
  return new UserError(message.length > MAX_MESSAGE ? `${message.slice(0, MAX_MESSAGE)}… (cut)` : message);
}

export const READ_ONLY = 'This database is read-only: only a statement that reads and returns rows can run.';

export const STATELESS =
  'Each call is one transaction on a fresh session of this database alone, so a statement that controls transactions, ' +
  'changes settings, or attaches or copies files cannot run.';
