import { hash } from 'node:crypto';
import { Visitor, parseSync } from '../compile.js';

interface Span {
  readonly start: number;
  readonly end: number;
}

/**
 * Fingerprints functions of the project by their compiled text, so comments and layout do not count. A prompt is not
 * rendered for this, as its text may hold today's data. Wording and lists are often kept beside the function, so the
 * constants, functions and members of its own class that it names count too.
 */
export class Fingerprints {
  readonly #code: string;
  readonly #declarations = new Map<string, Span>();
  readonly #classes: (Span & { members: Map<string, Span> })[] = [];
  readonly #references: (Span & { name: string })[] = [];
  readonly #calls: (Span & { callee: string })[] = [];
  readonly #known = new Map<string, string | undefined>();

  constructor(code: string) {
    this.#code = code;
    const { program } = parseSync('server.mjs', code);
    for (const statement of program.body) {
      if (statement.type === 'FunctionDeclaration') this.#declarations.set(statement.id!.name, statement);
      if (statement.type !== 'VariableDeclaration') continue;
      for (const { id, init } of statement.declarations) {
        if (id.type === 'Identifier' && init && init.type !== 'ClassExpression') this.#declarations.set(id.name, init);
      }
    }
    const properties = new Set<number>();
    new Visitor({
      ClassBody: ({ start, end, body }) => {
        const named = body.flatMap((member) =>
          'key' in member ? [[`this.${this.#text(member.key)}`, member] as const] : [],
        );
        this.#classes.push({ start, end, members: new Map(named) });
      },
      MemberExpression: (node) => {
        if (!node.computed) properties.add(node.property.start);
        if (node.object.type === 'ThisExpression') this.#references.push({ ...node, name: this.#text(node) });
      },
      Identifier: (node) => {
        if (!properties.has(node.start)) this.#references.push(node);
      },
      CallExpression: ({ start, end, callee }) => {
        if (callee.type === 'Identifier') this.#calls.push({ start, end, callee: callee.name });
      },
    }).visit(program);
  }

  /** `undefined` for a function that comes from a package. */
  of(callable: object): string | undefined {
    const source = (callable as { toString(): string }).toString();
    if (!this.#known.has(source)) this.#known.set(source, this.#compute(source));
    return this.#known.get(source);
  }

  #compute(source: string): string | undefined {
    const spans: Span[] = [];
    // Two classes may have the same method around different wording.
    for (let at = -1; (at = this.#code.indexOf(source, at + 1)) !== -1;) {
      spans.push(...this.#reach({ start: at, end: at + source.length }));
    }
    if (spans.length === 0) return undefined;
    // The bundler numbers names that two files share.
    const texts = new Set(spans.map((span) => this.#text(span).replaceAll(/(?<=[\w$])\$\d+\b/g, '')));
    return hash('sha256', [...texts].join('\n').replaceAll('\r\n', '\n')).slice(0, 12);
  }

  /** A function, and all that it names. */
  #reach(own: Span): Set<Span> {
    const members = this.#classes.findLast((body) => holds(body, own))?.members;
    // What `inTenant('a')` makes reads the same as what `inTenant('b')` makes, so the calls of its maker count.
    const [maker] = [...this.#declarations].find(([, span]) => holds(span, own) && span.start < own.start) ?? [];
    const spans = new Set<Span>([own, ...this.#calls.filter(({ callee }) => callee === maker)]);
    for (const span of spans) {
      for (const { name } of this.#references.filter((reference) => holds(span, reference))) {
        const target = members?.get(name) ?? this.#declarations.get(name);
        if (target) spans.add(target);
      }
    }
    return spans;
  }

  #text({ start, end }: Span): string {
    return this.#code.slice(start, end);
  }
}

function holds(outer: Span, inner: Span): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}
