import type { Context } from 'tercet';

/** A call that the upstream is, or may still be, working on. */
export interface Line {
  readonly id: number;
  /** What it calls. Habits are learnt for each target. */
  readonly target: string;
  readonly ctx: Context;
  readonly canAnswer: boolean;
  /** Running it twice does no harm. */
  readonly repeatable: boolean;
  cancelled?: boolean;
  /** It has been given a question. */
  asked?: boolean;
  /** A question that may have been its own was refused. */
  refused?: boolean;
}

interface Held {
  /** The calls that may have asked it. */
  readonly suspects: Set<Line>;
  /** Gives it to its call, or refuses it. */
  settle(line?: Line): void;
}

/** How long a target's first call waits for another to show whether it asks questions. */
const FIRST_CALL_WAIT_MS = 500;
/** The same, when a refused question would cost one of the two its call, because that cannot be sent again. */
const LONG_WAIT_MS = 2000;
/** How long calls that all seem to wait for a held question get to prove otherwise. */
const DEADLOCK_MS = 2000;
/** An upstream never says when it has stopped a cancelled call. It is taken to have, after this. */
const CANCELLED_MS = 30_000;

const UNPLACED = 'The proxy cannot tell whose call this question belongs to, so it asked nobody. Call again.';

/**
 * Finds the call that an upstream's question belongs to, when nothing in the message says so.
 *
 * Any call in flight may have asked, so the question is held until all but one of them have succeeded without it. If that
 * cannot happen, it is refused: it is never placed by a guess. To make that rare, the targets that have been seen to ask
 * take turns. All others run side by side.
 */
export class Switchboard {
  readonly #lines = new Map<unknown, Line>();
  readonly #habits = new Map<string, 'asks' | 'suspected' | 'quiet'>();
  readonly #held = new Set<Held>();
  readonly #waiting = new Set<() => void>();
  #opened = 0;

  /** Resolves when the call may be sent. `takesTurns` is off for an upstream whose questions always name their call. */
  open(call: Pick<Line, 'target' | 'ctx' | 'repeatable'>, takesTurns: boolean): Promise<Line> {
    const { target, ctx } = call;
    const { elicitation, sampling, roots } = ctx.client.capabilities;
    const line: Line = { ...call, id: ++this.#opened, canAnswer: Boolean(elicitation ?? sampling ?? roots) };
    return new Promise((resolve, reject) => {
      let patience: NodeJS.Timeout | undefined;
      const since = performance.now();
      const attempt = (): void => {
        if (takesTurns && !ctx.signal.aborted && this.#mustWait(line, performance.now() - since)) {
          if (!this.#habits.has(target)) patience ??= setInterval(attempt, FIRST_CALL_WAIT_MS / 5);
          this.#waiting.add(attempt);
          return ctx.signal.addEventListener('abort', attempt);
        }
        clearInterval(patience);
        this.#waiting.delete(attempt);
        ctx.signal.removeEventListener('abort', attempt);
        if (ctx.signal.aborted) return reject(ctx.signal.reason);
        this.#lines.set(line.id, line);
        resolve(line);
      };
      attempt();
    });
  }

  close(line: Line, succeeded: boolean): void {
    if (succeeded && !line.asked && !line.refused && this.#habits.get(line.target) !== 'asks')
      this.#habits.set(line.target, 'quiet');
    for (const held of this.#held) {
      if (!held.suspects.has(line)) continue;
      // A call that failed may have left this question behind.
      if (succeeded) held.suspects.delete(line);
      else held.settle();
    }
    for (const held of this.#held) this.#place(held);
    line.cancelled = !succeeded && line.ctx.signal.aborted;
    const forget = (): void => {
      this.#lines.delete(line.id);
      this.#admit();
    };
    if (!line.cancelled) return forget();
    setTimeout(forget, CANCELLED_MS).unref();
    this.#admit();
  }

  /** The call with this id, while it lasts. */
  find(id: unknown): Context | undefined {
    const line = this.#lines.get(id);
    return line?.cancelled ? undefined : line?.ctx;
  }

  /** The call that asked a question. `id` is its id, if the transport knows it. */
  async asker(method: string, id: unknown, withdrawn: AbortSignal): Promise<Context> {
    const ctx = id === undefined ? (await this.#hold(method, withdrawn))?.ctx : this.find(id);
    if (!ctx) throw new Error(UNPLACED);
    return ctx;
  }

  #hold(method: string, withdrawn: AbortSignal): Promise<Line | undefined> {
    const lines = [...this.#lines.values()];
    const suspects = new Set(lines.filter(({ cancelled }) => !cancelled));
    return new Promise((resolve) => {
      const deadlock = setInterval(() => {
        const blocked = [...this.#held].filter((other) => [...other.suspects].every((line) => suspects.has(line)));
        if (blocked.length >= suspects.size) for (const each of blocked) each.settle();
      }, DEADLOCK_MS).unref();
      const held: Held = {
        suspects,
        settle: (line) => {
          if (!this.#held.delete(held)) return;
          clearInterval(deadlock);
          // Another caller's call may have asked after it was cancelled. Or it asked and did not wait, which is the likelier
          // story if the one that is left has never been seen to ask.
          const isQuiet = line && this.#habits.get(line.target) === 'quiet';
          const isSure = line && !lines.some((other) => (other.cancelled || isQuiet) && !isSameCaller(other, line));
          // Servers also ask for roots of their own accord, so the call that was in flight may be a bystander.
          const habit = isSure && method !== 'roots/list' ? 'asks' : 'suspected';
          for (const suspect of suspects) {
            const { target } = suspect;
            suspect[isSure ? 'asked' : 'refused'] = true;
            if (this.#habits.get(target) !== 'asks') this.#habits.set(target, habit);
          }
          resolve(isSure ? line : undefined);
        },
      };
      this.#held.add(held);
      withdrawn.addEventListener('abort', () => held.settle());
      this.#place(held);
    });
  }

  #place(held: Held): void {
    const suspects = [...held.suspects];
    if (suspects.length === 1) held.settle(suspects[0]);
    else if (!suspects.some(({ canAnswer }) => canAnswer)) held.settle();
  }

  #mustWait(line: Line, waitedMs: number): boolean {
    const habit = this.#habits.get(line.target);
    if (habit === 'quiet') return false;
    for (const other of this.#lines.values()) {
      const isRival = other.cancelled
        ? line.canAnswer && !isSameCaller(line, other)
        : (line.canAnswer || other.canAnswer) && this.#habits.get(other.target) !== 'quiet';
      const isRisky = !other.asked && !other.cancelled && !(line.repeatable && other.repeatable);
      if (isRival && (habit || waitedMs < (isRisky ? LONG_WAIT_MS : FIRST_CALL_WAIT_MS))) return true;
    }
    return false;
  }

  #admit(): void {
    for (const attempt of this.#waiting) attempt();
  }
}

function isSameCaller({ ctx: { caller: a } }: Line, { ctx: { caller: b } }: Line): boolean {
  return a.id === b.id && a.tenant === b.tenant;
}
