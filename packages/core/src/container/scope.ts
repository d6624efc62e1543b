import type { Container } from './container.js';
import type { Recipe } from './recipe.js';

type Built = { readonly value: unknown };

/** The call-scoped services of one call. Each is built once, when it is first needed. */
export class Scope {
  readonly #values = new Map<Recipe, Promise<Built>>();
  readonly #started: [Recipe, unknown][] = [];
  #closed = false;

  constructor(container: Container, key: object, value: unknown) {
    this.#values.set(container.recipe(key), Promise.resolve({ value }));
  }

  async get(recipe: Recipe): Promise<Built> {
    if (recipe.built) return recipe.built;
    if (this.#closed) throw new Error(`${recipe.name} is call-scoped, and its call has ended.`);
    let built = this.#values.get(recipe);
    if (!built) this.#values.set(recipe, (built = this.#build(recipe)));
    return built;
  }

  async #build(recipe: Recipe): Promise<Built> {
    const dependencies: unknown[] = [];
    for (const link of recipe.links!) dependencies.push((link.built ?? (await this.get(link))).value);
    const made = recipe.make(dependencies);
    const value: unknown = recipe.isFactory ? await made : made;
    await recipe.hooksOf(value)?.onStart?.();
    this.#started.push([recipe, value]);
    return { value };
  }

  /** Stops each service, last first, with the call's failure. One that fails to stop fails the call and the rest. */
  async close(failure: unknown, report: (error: unknown) => void): Promise<void> {
    this.#closed = true;
    await Promise.allSettled(this.#values.values());
    let error = failure;
    for (const [recipe, value] of this.#started.toReversed()) {
      try {
        await recipe.stop(value, error);
      } catch (thrown) {
        if (error === undefined) error = thrown;
        else report(thrown);
      }
    }
    if (error !== failure) throw error;
  }
}
