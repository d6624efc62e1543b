import { join } from 'node:path';
import { type Capability, type Context, type Guards, Provider, UserError, prompt, safeNames } from 'tercet';
import { isText } from './content.js';
import { readBytes } from './disk.js';
import { objectOf } from './inputs.js';
import { PromptFault, type PromptFile, fill, parsePrompt } from './prompt-file.js';
import { Tree } from './tree.js';
import { Watcher } from './watcher.js';

export interface PromptFolderOptions extends Guards {
  /** The folder of Markdown files. */
  readonly root: string;
  /** Reloads when a file changes. Default: `true`. */
  readonly watch?: boolean;
}

const MARKDOWN = /\.(?:md|markdown)$/i;
const MAX_BYTES = 2 ** 20;

/** Serves a folder of Markdown files, one prompt for each. */
export class PromptProvider extends Provider {
  readonly #options: PromptFolderOptions;
  #watcher: Watcher | undefined;
  /** What the last load found wrong, so that a fault is logged once. */
  #faults = new Set<string>();

  constructor(options: PromptFolderOptions) {
    super(options);
    this.#options = options;
  }

  override async capabilities(): Promise<Capability[]> {
    const tree = new Tree(this.#options.root, { gitignore: false });
    await this.#watch(tree);
    const faults = new Set<string>();
    const files = new Map<string, PromptFile>();
    for await (const { path, real } of tree.files()) {
      if (!MARKDOWN.test(path)) continue;
      try {
        const stem = path.replace(MARKDOWN, '');
        if (files.has(stem)) throw new PromptFault(1, `it would have the same name as ${files.get(stem)!.path}`);
        files.set(stem, await load(path, real));
      } catch (error) {
        if (!(error instanceof PromptFault || error instanceof UserError)) throw error;
        faults.add(`${join(tree.root, path)}:${error instanceof PromptFault ? error.line : 1}: ${error.message}`);
      }
    }
    for (const fault of faults) if (!this.#faults.has(fault)) this.log.error(`A prompt is left out: ${fault}`);
    this.#faults = faults;
    const names = safeNames([...files.keys()]);
    return [...files.values()].map((file, index) => this.#promptOf(names[index]!, file));
  }

  /** Fills in a file's blanks. An override may return anything that a prompt's handler may. */
  render(file: PromptFile, values: Readonly<Record<string, string>>, _ctx: Context): unknown {
    return fill(file.body, values);
  }

  #promptOf(name: string, file: PromptFile): Capability {
    const fields = file.arguments.map((argument) => [
      argument.name,
      { type: 'string', ...(argument.description && { description: argument.description }) },
    ]);
    const required = file.arguments.filter((argument) => argument.required).map((argument) => argument.name);
    return prompt<Record<string, string>>({
      name,
      title: file.title,
      description: file.description,
      wording: file.body,
      input: { ...objectOf(Object.fromEntries(fields)), required },
      run: (values, ctx) => this.render(file, values, ctx),
    });
  }

  async #watch(tree: Tree): Promise<void> {
    if (this.#watcher || this.#options.watch === false) return;
    const watcher = (this.#watcher = new Watcher(tree, this.log, ({ paths }) => {
      if ([...paths].some((path) => MARKDOWN.test(path))) void this.changed();
    }));
    this.defer(() => {
      this.#watcher = undefined;
      return watcher.close();
    });
    // Otherwise an edit between the load and the watch would be lost.
    await watcher.ready;
  }
}

async function load(path: string, real: string): Promise<PromptFile> {
  const bytes = await readBytes(real, path, MAX_BYTES);
  if (!bytes) throw new PromptFault(1, 'it cannot be read');
  if (!isText(bytes)) throw new PromptFault(1, 'it is not UTF-8 text. Save it as UTF-8');
  return parsePrompt(path, new TextDecoder().decode(bytes));
}
