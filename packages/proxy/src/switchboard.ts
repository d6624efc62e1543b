import type { Context } from 'tercet';

/** A call that the upstream is, or may still be, working on. */
export interface Line {
  readonly id: number;
  /** What it calls. Habits are learnt for each target. */
  readonly target: string;
  readonly ctx: Context;
  readonly canAnswer: boolean;
  cancelled?: boolean;
}

interface Held {
  /** The calls that may have asked it. */
  readonly suspects: Set<Line>;
  /** Gives it to its call, or refuses it. */
  settle(line?: Line): void;
}

/** How long a target's first call waits for another to show whether it asks questions. */
const FIRST_CALL_WAIT_MS = 500;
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
  open(target: string, ctx: Context, takesTurns: boolean): Promise<Line> {
    const { elicitation, sampling, roots } = ctx.client.capabilities;
    const line: Line = { id: ++this.#opened, target, ctx, canAnswer: Boolean(elicitation ?? sampling ?? roots) };
    return new Promise((resolve, reject) => {
      let patience: NodeJS.Timeout | undefined;
      let patient = true;
      const attempt = (): void => {
        const habit = this.#habits.get(target);
        const waits = takesTurns && (habit ? habit !== 'quiet' : patient) && this.#hasRival(line);
        if (waits && !ctx.signal.aborted) {
          patience ??= setTimeout(() => ((patient = false), attempt()), FIRST_CALL_WAIT_MS);
          this.#waiting.add(attempt);
          return ctx.signal.addEventListener('abort', attempt);
        }
        clearTimeout(patience);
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
    if (succeeded && this.#habits.get(line.target) !== 'asks') this.#habits.set(line.target, 'quiet');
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
  async asker(id: unknown, withdrawn: AbortSignal): Promise<Context> {
    const ctx = id === undefined ? (await this.#hold(withdrawn))?.ctx : this.find(id);
    if (!ctx) throw new Error(UNPLACED);
    return ctx;
  }

  #hold(withdrawn: AbortSignal): Promise<Line | undefined> {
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
          for (const { target } of suspects) {
            if (this.#habits.get(target) !== 'asks') this.#habits.set(target, isSure ? 'asks' : 'suspected');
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

  #hasRival(line: Line): boolean {
    for (const other of this.#lines.values()) {
      if (
        other.cancelled
          ? line.canAnswer && !isSameCaller(line, other)
          : (line.canAnswer || other.canAnswer) && this.#habits.get(other.target) !== 'quiet'
      )
        return true;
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
