import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Plugin } from 'rolldown';
import { type Providable, type Server, type ServerOptions, claimStdout, type createServer } from 'tercet';
import { BARE, IN_NODE_MODULES, TERCET, compile, resolveTercet } from './compile.js';
import { Problem } from './problem.js';
import { type Project, shown } from './project.js';

/** One version of the user's program, loaded and not served. */
export interface Loaded {
  readonly server: Server;
  /** The server's options, with what the program has added to it. */
  readonly options: ServerOptions;
  /** Stops the intervals that this version's own code has set. */
  clearIntervals(): void;
}

// Packages outlive a reload, so only the project's own calls are tracked.
const INTERVALS = `export const __intervals = new Set();
const __setInterval = (...args) => { const timer = globalThis.setInterval(...args); __intervals.add(timer); return timer; };`;

export function noServerIn({ entry }: Project): Problem {
  return new Problem(`${shown(entry)} gives no server. End it with: export default createServer({ ... });`);
}

/** Runs the user's program in this process. Packages stay outside it, so all versions share one copy of each. */
export class Loader {
  /** Every file of the project that a version was made from. */
  readonly sources = new Set<string>();
  readonly #project: Project;
  readonly #added = new WeakMap<Server, Providable[]>();
  #askedToRun: Server | undefined;
  #served: Server | undefined;

  private constructor(
    project: Project,
    /** That of the project's own copy of Tercet. */
    readonly create: typeof createServer,
  ) {
    this.#project = project;
    this.#holdBack(Object.getPrototypeOf(create({ name: '', version: '', providers: [] })));
  }

  static async open(project: Project): Promise<Loader> {
    claimStdout();
    const tercet = await import(pathToFileURL(resolveTercet(project)).href);
    process.setSourceMapsEnabled(true);
    return new Loader(project, tercet.createServer);
  }

  async compile(): Promise<string> {
    const { sources } = this;
    const project = this.#project;
    const packages: Plugin = {
      name: 'packages',
      resolveId: {
        filter: { id: BARE },
        async handler(id, importer, { kind }) {
          const isTercet = TERCET.test(id);
          const path = isTercet ? resolveTercet(project, id) : (await this.resolve(id, importer, { kind }))?.id;
          if (!path || !(isTercet || IN_NODE_MODULES.test(path)) || /\.(json|[cm]?ts)$/.test(path)) return null;
          return { id: kind === 'require-call' ? path : pathToFileURL(path).href, external: 'absolute' };
        },
      },
      load(id) {
        if (isAbsolute(id)) sources.add(id);
      },
    };
    // Each version is saved in a sibling of this folder, so paths relative to it hold.
    const file = join(await realpath(tmpdir()), 'tercet-XXXXXX', 'server.mjs');
    const { code } = await compile(
      project,
      { plugins: [packages], treeshake: false, define: { setInterval: '__setInterval' } },
      {
        file,
        intro: INTERVALS,
        comments: false,
        minify: false,
        sourcemapPathTransform: (source) => pathToFileURL(resolve(file, '..', source)).href,
      },
    );
    return code;
  }

  async load(code: string): Promise<Loaded> {
    this.#project.loadEnv();
    this.#askedToRun = undefined;
    const folder = await mkdtemp(join(tmpdir(), 'tercet-'));
    try {
      const file = join(folder, 'server.mjs');
      await writeFile(file, code);
      const program = await import(pathToFileURL(file).href);
      const server: Server | undefined = program.default?.published ? program.default : this.#askedToRun;
      if (!server) throw noServerIn(this.#project);
      const added = this.#added.get(server);
      return {
        server,
        options: added ? { ...server.options, providers: [...server.options.providers, ...added] } : server.options,
        clearIntervals: () => program.__intervals.forEach(clearInterval),
      };
    } finally {
      await rm(folder, { recursive: true });
    }
  }

  /** Serves this server, as the command line says. */
  serve(server: Server): Promise<{ url?: string }> {
    this.#served = server;
    return server.run();
  }

  /** A program may serve itself, which is for the command to do. */
  #holdBack(prototype: Record<string, (this: Server, ...args: unknown[]) => Promise<unknown>>): void {
    const intercept = (
      name: string,
      instead: (server: Server, call: () => unknown, first: unknown) => unknown,
    ): void => {
      prototype[name] = new Proxy(prototype[name]!, {
        apply: async (method, server: Server, args) => {
          const call = (): unknown => method.apply(server, args);
          return server === this.#served ? call() : instead(server, call, args[0]);
        },
      });
    };
    intercept('run', (server) => {
      this.#askedToRun = server;
      return {};
    });
    intercept('add', (server, call, provider) => {
      this.#added.set(server, [...(this.#added.get(server) ?? []), provider as Providable]);
      return call();
    });
    for (const name of ['listen', 'stdio']) {
      intercept(name, () => {
        throw new Problem(
          `The program calls server.${name}(), but here tercet does the serving. ` +
            'Make the server the default export, and call server.run() or nothing.',
        );
      });
    }
  }
}
