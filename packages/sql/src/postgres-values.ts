import type { SqlParameter, SqlValue } from './engine.js';

const integer = (text: string): SqlValue => (Number.isSafeInteger(Number(text)) ? Number(text) : text);
const float = (text: string): SqlValue => (Number.isFinite(Number(text)) ? Number(text) : text);

/** By the type's id. Every other type keeps the text that PostgreSQL prints, which is exact and has no local time zone. */
const READERS: Record<number, (text: string) => SqlValue> = {
  16: (text) => text === 't',
  17: (text) => ({ base64: Buffer.from(text.slice(2), 'hex').toString('base64') }),
  20: integer,
  21: integer,
  23: integer,
  26: integer,
  700: float,
  701: float,
};

export function fromPostgres(text: string | null, type: number): SqlValue {
  return text === null ? null : (READERS[type]?.(text) ?? text);
}

export function toPostgres(value: SqlParameter): string | null {
  if (value === null) return null;
  return typeof value === 'object' ? `\\x${Buffer.from(value.base64, 'base64').toString('hex')}` : String(value);
}
