/** Who is making a request. `authenticate` gives one; without it everyone is `{ id: 'local', scopes: [] }`. */
export interface Caller {
  readonly id: string;
  readonly scopes: readonly string[];
  /** Callers with the same id in different tenants share nothing. */
  readonly tenant?: string;
  /** Whatever else the credentials say, as JSON. */
  readonly claims?: Readonly<Record<string, unknown>>;
  /** When the credentials expire, in milliseconds since 1970. Streams opened with them end then. */
  readonly expiresAt?: number;
}

export function localCaller(scopes: readonly string[] = []): Caller {
  return { id: 'local', scopes };
}

/** What a session, cursor, parked call or task belongs to: it outlives a change of token or scopes. */
export function ownerOf(caller: Caller): string {
  return JSON.stringify([caller.tenant ?? null, caller.id]);
}

/** Everything that a rule or a handler could tell two callers apart by. */
export function fingerprintOf(caller: Caller): string {
  return JSON.stringify(caller, (key, value: unknown) => {
    if (value instanceof Set || value instanceof Map) return [...value];
    return typeof value === 'bigint' ? `${value}n` : value;
  });
}
