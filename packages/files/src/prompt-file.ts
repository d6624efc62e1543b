import { isMap, isNode, isScalar, isSeq, parseDocument } from 'yaml';

/** A Markdown file that is a prompt. */
export interface PromptFile {
  /** From the root. */
  readonly path: string;
  readonly title?: string;
  readonly description: string;
  readonly arguments: readonly { readonly name: string; readonly description?: string; readonly required: boolean }[];
  /** What follows the front matter, with its blanks. */
  readonly body: string;
}

/** What is wrong with a prompt's file, and where. */
export class PromptFault extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

type Fail = (node: unknown, message: string) => never;

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_-]*`;
const BLANK = new RegExp(String.raw`(\\?)(\{\{[ \t]*(${NAME})[ \t]*\}\})`, 'gu');
const ARGUMENT_FIELDS = ['name', 'description', 'required'];

/** One pass, so that a value which looks like a blank stays as it is. */
export function fill(body: string, values: Readonly<Record<string, string>>): string {
  return body.replace(BLANK, (_all, escaped: string, blank: string, name: string) =>
    escaped ? blank : Object.hasOwn(values, name) ? values[name]! : '',
  );
}

export function parsePrompt(path: string, source: string): PromptFile {
  const text = source.replace(/\r\n?/g, '\n');
  const lineAt = (offset: number): number => text.slice(0, offset).split('\n').length;
  const opening = /^\s*---[ \t]*\n/.exec(text)?.[0] ?? '';
  const closing = opening ? /^---[ \t]*$/m.exec(text.slice(opening.length)) : undefined;
  if (closing === null) throw new PromptFault(lineAt(opening.length - 1), 'the front matter has no closing ---');
  const bodyStart = closing ? opening.length + closing.index + closing[0].length : 0;

  // With this schema every value is text, so that a description of 1.10 or No is not changed.
  const yaml = text.slice(opening.length, opening.length + (closing?.index ?? 0));
  const document = parseDocument(yaml, { schema: 'failsafe', prettyErrors: false });
  const [error] = document.errors;
  if (error) throw new PromptFault(lineAt(opening.length + error.pos[0]), error.message);
  const fail: Fail = (node, message) => {
    throw new PromptFault(lineAt(opening.length + ((isNode(node) && node.range?.[0]) || 0)), message);
  };
  const fields = fieldsOf(document.contents, 'the front matter', fail);
  const declared = argumentsOf(fields.get('arguments'), fail);

  const rest = text.slice(bodyStart);
  for (const { 1: escaped, 2: blank, 3: name, index } of rest.matchAll(BLANK)) {
    if (escaped || declared.some((argument) => argument.name === name)) continue;
    const advice = `Add it to arguments, or write \\${blank} to keep it as text`;
    throw new PromptFault(lineAt(bodyStart + index), `${blank} is not an argument. ${advice}`);
  }
  const body = rest.replace(/^\s*\n/, '').trimEnd();
  if (!body) throw new PromptFault(lineAt(bodyStart), 'the prompt has no text');
  const description = textOf(fields, 'description', fail) ?? body.split('\n', 1)[0]!.replace(/^#+ /, '').slice(0, 200);
  return { path, title: textOf(fields, 'title', fail), description, arguments: declared, body };
}

function isEmpty(node: unknown): boolean {
  return !node || (isScalar(node) && node.value === '');
}

function fieldsOf(node: unknown, what: string, fail: Fail): Map<string, unknown> {
  if (isEmpty(node)) return new Map();
  if (!isMap(node)) fail(node, `${what} must be made of "field: value" lines`);
  return new Map(node.items.map(({ key, value }) => [String(key).toLowerCase(), value]));
}

function textOf(fields: Map<string, unknown>, field: string, fail: Fail): string | undefined {
  const node = fields.get(field);
  if (isEmpty(node)) return undefined;
  return isScalar(node) ? String(node.value).trim() : fail(node, `${field} must be text. Put it in quotes`);
}

function argumentsOf(list: unknown, fail: Fail): PromptFile['arguments'] {
  if (isEmpty(list)) return [];
  if (!isSeq(list)) fail(list, 'arguments must be a list, with items such as "- name: topic"');
  const names = new Set<string>();
  return list.items.map((item) => {
    const fields = fieldsOf(item, 'an argument', fail);
    for (const [field, value] of fields) {
      if (!ARGUMENT_FIELDS.includes(field))
        fail(value, `an argument has ${ARGUMENT_FIELDS.join(', ')}, but no ${field}`);
    }
    const name = textOf(fields, 'name', fail) ?? '';
    if (!new RegExp(`^${NAME}$`, 'u').test(name)) fail(item, 'an argument needs a name of letters, digits, _ and -');
    if (names.has(name)) fail(item, `the argument ${name} is declared twice`);
    names.add(name);
    const required = textOf(fields, 'required', fail) ?? 'false';
    if (!/^(?:true|yes|false|no)$/i.test(required)) fail(fields.get('required'), 'required must be true or false');
    return { name, description: textOf(fields, 'description', fail), required: /^[ty]/i.test(required) };
  });
}
