import { isDeepStrictEqual } from 'node:util';
// Its main build loads its parts in a way that no bundler follows.
import { type ParseError, applyEdits, modify, parse, printParseErrorCode } from 'jsonc-parser/lib/esm/main.js';
import { Problem } from '../problem.js';

type Fields = Record<string, unknown>;

export interface ServerEntry {
  readonly type?: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

/** A client's configuration: JSON, perhaps with comments. */
export class ConfigFile {
  constructor(
    private readonly file: string,
    public text: string,
  ) {}

  /** Adds the entry, or updates these of its fields, and leaves all other text. Gives whether it was there. */
  put(section: string, name: string, entry: ServerEntry): boolean {
    const old = this.#objectAt([section, name]);
    if (old?.url !== undefined) this.#refuse(`its "${name}" is a remote server. Choose another name with --name`);
    if (!old) {
      this.#set([section, name], entry);
      return false;
    }
    const { env = {}, ...fields } = entry;
    for (const [key, value] of Object.entries(fields)) this.#set([section, name, key], value);
    for (const [key, value] of Object.entries(env)) this.#set([section, name, 'env', key], value);
    return true;
  }

  #objectAt(path: readonly string[]): Fields | undefined {
    const errors: ParseError[] = [];
    let value: unknown = parse(this.text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    if (errors[0]) {
      const line = this.text.slice(0, errors[0].offset).split('\n').length;
      this.#refuse(
        `it cannot be parsed as JSON (${printParseErrorCode(errors[0].error)} on line ${line}). Mend it first`,
      );
    }
    for (let depth = 0; value !== undefined; depth++) {
      if (typeof value !== 'object' || value === null || Array.isArray(value)) {
        this.#refuse(`${depth === 0 ? 'its content' : `"${path[depth - 1]}"`} is not an object. Mend it first`);
      }
      if (depth === path.length) return value as Fields;
      value = Object.hasOwn(value, path[depth]!) ? (value as Fields)[path[depth]!] : undefined;
    }
    return undefined;
  }

  #set(path: string[], value: unknown): void {
    const isSet = (): boolean => isDeepStrictEqual(this.#objectAt(path.slice(0, -1))?.[path.at(-1)!], value);
    if (isSet()) return;
    const indent = /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? '  ';
    const eol = this.text.includes('\r\n') ? '\r\n' : '\n';
    // The library would put a document that it starts ahead of the comments, on their line.
    if (!this.#objectAt([])) this.text = `${this.text.trimEnd()}${eol}{}${eol}`.trimStart();
    const edits = modify(this.text, path, value, {
      formattingOptions: { insertSpaces: !indent.includes('\t'), tabSize: indent.length, eol },
      // At the end, it would come between the last entry and that one's comment.
      getInsertionIndex: () => 0,
    });
    this.text = applyEdits(this.text, edits);
    if (!isSet()) this.#refuse(`a key on the way to ${path.join('.')} is there twice. Remove one`);
  }

  #refuse(reason: string): never {
    throw new Problem(`${this.file} is left as it was: ${reason}.`);
  }
}
