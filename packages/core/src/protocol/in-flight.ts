/** Counts the requests that have been accepted and not yet answered, so that closing can wait for them. */
export class InFlight {
  #count = 0;
  #waiters: (() => void)[] = [];

  /** Returns the function that marks it answered, once. */
  add(): () => void {
    let open = true;
    this.#count++;
    return () => {
      if (open && --this.#count === 0 && this.#waiters.length > 0)
        for (const resolve of this.#waiters.splice(0)) resolve();
      open = false;
    };
  }

  idle(): Promise<void> {
    return new Promise((resolve) => (this.#count === 0 ? resolve() : void this.#waiters.push(resolve)));
  }
}
