/** After this a document is fetched again, in the background. */
const FRESH_MS = 5 * 60_000;
/** After this it is not used, even if the provider is down: a key in it may have been withdrawn. */
const USABLE_MS = 10 * 60_000;
/** So many failures in a row may be a blip. After each further one, the provider is left alone for `REST_MS`. */
const BLIP = 3;
const REST_MS = 1000;

/** Something that the provider publishes, kept for a while. However many need it, one request is under way. */
export class Published<T> {
  readonly #fetch: () => Promise<T>;
  #kept: { readonly value: T; readonly at: number } | undefined;
  #latest: Promise<T> | undefined;
  #nextFetchAt = 0;
  #failures = 0;

  constructor(fetch: () => Promise<T>) {
    this.#fetch = fetch;
  }

  async get(): Promise<T> {
    const age = Date.now() - (this.#kept?.at ?? -Infinity);
    if (age > USABLE_MS) return this.refresh();
    if (age > FRESH_MS) this.refresh().catch(() => {});
    return this.#kept!.value;
  }

  /** The outcome of the last fetch, which may still be under way. */
  get latest(): Promise<T> {
    return this.#latest ?? this.refresh();
  }

  refresh(): Promise<T> {
    if (Date.now() < this.#nextFetchAt) return this.#latest!;
    this.#nextFetchAt = Infinity;
    return (this.#latest = this.#fetch().then(
      (value) => {
        this.#kept = { value, at: Date.now() };
        this.#nextFetchAt = this.#failures = 0;
        return value;
      },
      (error: unknown) => {
        this.#nextFetchAt = ++this.#failures > BLIP ? Date.now() + REST_MS : 0;
        throw error;
      },
    ));
  }
}
