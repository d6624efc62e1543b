import type { Entry } from './entry.js';

export type Variables = Record<string, string | string[]>;

/**
 * Finds the template for a URI by the literal text at its two ends, so that the cost follows the number of different
 * lengths which that text has, and not the number of templates.
 */
export class TemplateIndex {
  readonly #byEnds = new Map<string, Entry[]>();
  readonly #lengths: [head: number, tail: number][] = [];

  constructor(entries: Iterable<Entry>) {
    const seen = new Set<string>();
    for (const entry of entries) {
      const { prefix, suffix } = entry.template!;
      const ends = `${prefix} ${suffix}`;
      const sharing = this.#byEnds.get(ends) ?? [];
      sharing.push(entry);
      this.#byEnds.set(ends, sharing);
      const lengths = `${prefix.length} ${suffix.length}`;
      if (!seen.has(lengths)) this.#lengths.push([prefix.length, suffix.length]);
      seen.add(lengths);
    }
  }

  /** The most specific template that matches, whoever asks and whatever the order of declaration. */
  match(uri: string): { entry: Entry; variables: Variables } | undefined {
    const candidates = this.#lengths.flatMap(
      ([head, tail]) => this.#byEnds.get(`${uri.slice(0, head)} ${uri.slice(uri.length - tail)}`) ?? [],
    );
    for (const entry of candidates.sort(bySpecificity)) {
      const variables = entry.template!.match(uri);
      if (variables) return { entry, variables };
    }
    return undefined;
  }
}

function bySpecificity(a: Entry, b: Entry): number {
  const spans = (entry: Entry): number => Number(/\{[+#]|\*\}/.test(entry.key));
  return b.template!.literalLength - a.template!.literalLength || spans(a) - spans(b) || (a.key < b.key ? -1 : 1);
}
