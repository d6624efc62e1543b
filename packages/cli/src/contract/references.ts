import type { ESTree } from 'rolldown/utils';
import { Visitor, parseSync } from '../compile.js';

export interface Span {
  readonly start: number;
  readonly end: number;
}

interface ClassSpan extends Span {
  /** A decorated class knows itself by an alias. */
  readonly names: (string | undefined)[];
  readonly parent?: string;
  /** Its members, and its assignments to them. */
  readonly members: (Span & { name: string })[];
}

/** A use of `name`, or of `name.member`. */
interface Reference extends Span {
  readonly name: string;
  readonly member?: string;
}

function holds(outer: Span, inner: Span): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

/** The names that a pattern declares. */
function namesIn(node: ESTree.Node | null): string[] {
  switch (node?.type) {
    case 'Identifier':
      return [node.name];
    case 'ArrayPattern':
      return node.elements.flatMap(namesIn);
    case 'ObjectPattern':
      return node.properties.flatMap(namesIn);
    case 'Property':
      return namesIn(node.value);
    case 'AssignmentPattern':
      return namesIn(node.left);
    case 'RestElement':
      return namesIn(node.argument);
    default:
      return [];
  }
}

/** The variable that an expression such as `list.push(a)` or `map.key = a` may change. */
function changedBy(node: ESTree.Node): string | undefined {
  if (node.type === 'AssignmentExpression') return changedBy(node.left);
  if (node.type === 'MemberExpression') return changedBy(node.object);
  if (node.type === 'CallExpression' && node.callee.type === 'MemberExpression') return changedBy(node.callee);
  return node.type === 'Identifier' ? node.name : undefined;
}

/** Which parts of a program each part depends on, as far as its text shows. */
export class References {
  /** By name: the code that gives it a value, and where that holds. */
  readonly #bindings = new Map<string, { scope: Span; source: Span }[]>();
  readonly #declarations: (Span & { name: string })[] = [];
  readonly #classes: ClassSpan[] = [];
  readonly #references: Reference[] = [];
  readonly #calls: (Span & { callee: string })[] = [];

  constructor(code: string) {
    const text = ({ start, end }: Span): string => code.slice(start, end);
    const { program } = parseSync('server.mjs', code);
    const classNames = new Map<number, string>();
    const notVariables = new Set<number>();
    const bind = (names: readonly string[], scope: Span, source: Span): void => {
      for (const name of names) this.#bindings.set(name, [...(this.#bindings.get(name) ?? []), { scope, source }]);
    };
    const onBlock = (scope: ESTree.Program | ESTree.BlockStatement): void => {
      const declare = (names: string[], source: ESTree.Node): void => {
        bind(names, scope, source);
        if (source.type === 'ClassExpression') classNames.set(source.start, names[0]!);
        else if (scope === program && source.type !== 'ClassDeclaration') {
          this.#declarations.push({ start: source.start, end: source.end, name: names[0]! });
        }
      };
      for (const statement of scope.body) {
        if (statement.type === 'FunctionDeclaration' || statement.type === 'ClassDeclaration') {
          declare(namesIn(statement.id), statement);
        } else if (statement.type === 'VariableDeclaration') {
          for (const { id, init } of statement.declarations) if (init) declare(namesIn(id), init);
        } else if (statement.type === 'ExpressionStatement' && scope === program) {
          const name = changedBy(statement.expression);
          // Not `console.log()`, say.
          if (name && this.#bindings.has(name)) bind([name], scope, statement);
        }
      }
    };
    const onClass = ({ start, end, id, superClass, body }: ESTree.Class): void => {
      const members = body.body.flatMap((each) => ('key' in each ? [{ ...each, name: text(each.key) }] : []));
      const names = [classNames.get(start), id?.name];
      this.#classes.push({ start, end, names, parent: superClass ? text(superClass) : undefined, members });
    };
    new Visitor({
      Program: onBlock,
      BlockStatement: onBlock,
      ClassDeclaration: onClass,
      ClassExpression: onClass,
      AssignmentExpression: (node) => {
        const { start, end, left, right } = node;
        if (right.type === 'ThisExpression') this.#classAround(node)?.names.push(text(left));
        if (left.type === 'MemberExpression' && left.object.type === 'ThisExpression') {
          this.#classAround(node)?.members.push({ start, end, name: text(left.property) });
        }
      },
      ForOfStatement: ({ left, right, body }) => {
        if (left.type === 'VariableDeclaration') bind(namesIn(left.declarations[0]!.id), body, right);
      },
      CallExpression: ({ start, end, callee, arguments: [first] }) => {
        if (callee.type === 'Identifier') this.#calls.push({ start, end, callee: callee.name });
        // As in `list.map((item) => ...)`.
        if (callee.type === 'MemberExpression' && first && 'params' in first) {
          bind(first.params.flatMap(namesIn), first, callee.object);
        }
      },
      Property: ({ key, computed, shorthand }) => {
        if (!computed && !shorthand) notVariables.add(key.start);
      },
      MemberExpression: ({ start, end, object, property, computed }) => {
        if (computed) return;
        notVariables.add(property.start);
        if (!['Identifier', 'ThisExpression', 'Super'].includes(object.type)) return;
        notVariables.add(object.start);
        this.#references.push({ start, end, name: text(object), member: text(property) });
      },
      Identifier: (node) => {
        if (!notVariables.has(node.start)) this.#references.push(node);
      },
    }).visit(program);
  }

  /** A function, and all that it names. */
  reach(own: Span): Set<Span> {
    // What `inTenant('a')` makes reads the same as what `inTenant('b')` makes, so the calls of its maker count.
    const maker = this.#declarations.find((span) => holds(span, own) && span.start < own.start)?.name;
    const spans = new Set<Span>([own, ...this.#calls.filter(({ callee }) => callee === maker)]);
    for (const span of spans) {
      for (const reference of this.#references.filter((each) => holds(span, each))) {
        for (const source of this.#sourcesOf(reference)) if (!holds(span, source)) spans.add(source);
      }
    }
    return spans;
  }

  #sourcesOf(reference: Reference): Span[] {
    const { name, member } = reference;
    const owner = ['this', 'super'].includes(name)
      ? this.#classAround(reference)
      : this.#classes.find((each) => each.names.includes(name));
    if (owner && member) {
      // It may be inherited, or overridden.
      const family = this.#classes.filter((each) => this.#extends(each, owner) || this.#extends(owner, each));
      const members = family.flatMap((each) => each.members).filter((each) => each.name === member);
      if (members.length > 0) return members;
    }
    return (this.#bindings.get(name) ?? []).filter(({ scope }) => holds(scope, reference)).map(({ source }) => source);
  }

  #classAround(span: Span): ClassSpan | undefined {
    return this.#classes.findLast((each) => holds(each, span));
  }

  #extends(child: ClassSpan, ancestor: ClassSpan): boolean {
    if (child === ancestor) return true;
    const parent =
      child.parent && this.#classes.find(({ names, start }) => names.includes(child.parent) && start < child.start);
    return parent ? this.#extends(parent, ancestor) : false;
  }
}
