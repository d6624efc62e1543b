export type { SqlParameter, SqlValue } from './engine.js';
export { type QueryInput, type SqlOptions, SqlProvider } from './provider.js';
export type { QueryResult } from './result.js';
export type { Table } from './table.js';
