import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { type Caller, UserError } from 'tercet';

const MAX_TOKENS = 10_000;
/** How long a revocation, or a change in what `caller` says, may go unnoticed. */
const ACCEPTED_MS = 60_000;
const REFUSED_MS = 5000;

/** Throws a `UserError` to refuse the token. `known`: it has been accepted before. */
type Judge = (token: string, known: boolean) => Promise<Caller>;

/** Remembers what `judge` has said of each token. Refusals are kept apart, so that made-up tokens push out no good one. */
export function remembering(judge: Judge): (token: string) => Caller | Promise<Caller> {
  const accepted = new LRUCache<string, { caller: Caller; until: number }>({ max: MAX_TOKENS });
  const refused = new LRUCache<string, { reason: string; until: number }>({ max: MAX_TOKENS });
  const pending = new Map<string, Promise<Caller>>();

  const decide = async (token: string, key: string): Promise<Caller> => {
    try {
      const caller = await judge(token, accepted.has(key));
      accepted.set(key, { caller, until: Math.min(Date.now() + ACCEPTED_MS, caller.expiresAt!) });
      return caller;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      accepted.delete(key);
      refused.set(key, { reason: error.message, until: Date.now() + REFUSED_MS });
      throw error;
    } finally {
      pending.delete(key);
    }
  };

  return (token) => {
    // A digest, so that a heap dump holds no tokens.
    const key = hash('sha256', token, 'base64');
    const acceptance = accepted.get(key);
    if (acceptance && Date.now() < acceptance.until) return acceptance.caller;
    const refusal = refused.get(key);
    if (refusal && Date.now() < refusal.until) throw new UserError(refusal.reason);
    if (!pending.has(key)) pending.set(key, decide(token, key));
    return pending.get(key)!;
  };
}
