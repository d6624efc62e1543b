import type { Redis } from 'ioredis';

/** Sets fields, deletes those that are `null`, and restarts the time to live, all or nothing. */
export async function writeHash(
  client: Redis,
  key: string,
  fields: Record<string, string | null>,
  ttlMs: number,
): Promise<void> {
  const transaction = client.multi();
  for (const [field, value] of Object.entries(fields)) {
    if (value === null) transaction.hdel(key, field);
    else transaction.hset(key, field, value);
  }
  const error = (await transaction.pexpire(key, ttlMs).exec())?.find(([failure]) => failure)?.[0];
  if (error) throw error;
}

export async function readHash(client: Redis, key: string): Promise<Record<string, string> | undefined> {
  const fields = await client.hgetall(key);
  return Object.keys(fields).length > 0 ? fields : undefined;
}
