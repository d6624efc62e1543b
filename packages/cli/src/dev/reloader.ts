import { isDeepStrictEqual } from 'node:util';
import type { Server, ServerOptions } from 'tercet';
import { booting } from '../booting.js';
import type { Loaded, Loader } from '../loader.js';
import { explain } from '../problem.js';

export function say(message: string): void {
  console.error(`[tercet] ${message}`);
}

/** The options that a running server cannot change. */
function fixedOptions({ limits, http, backend, log }: ServerOptions): Record<string, unknown> {
  return { limits, http, backend: backend?.constructor.name, log: log?.level };
}

/** Serves the newest version of the program that compiles and boots. */
export class Reloader {
  /** Whether the newest version is not the one that is served. */
  failing = false;
  #host: Server | undefined;
  #fixed: Record<string, unknown> = {};
  #current: Loaded | undefined;
  /** The code, or the compile error, of the last attempt. */
  #attempted: string | undefined;

  constructor(
    private readonly loader: Loader,
    private readonly serve: (server: Server) => Promise<void>,
  ) {}

  /** Unless `force` is set, it does nothing if the sources give what they gave last time. */
  async reload(force: boolean): Promise<void> {
    const began = performance.now();
    const compiled = await this.loader.compile().catch((error: Error) => error);
    const attempt = String(compiled);
    if (!force && attempt === this.#attempted) return;
    this.#attempted = attempt;
    let next: Loaded | undefined;
    try {
      if (compiled instanceof Error) throw compiled;
      await booting(async () => {
        next = await this.loader.load(compiled);
        await (this.#host ? this.#swap(this.#host, next, began) : this.#start(next));
      });
      this.#current?.clearIntervals();
      this.#current = next;
      this.failing = false;
    } catch (error) {
      next?.clearIntervals();
      this.failing = true;
      say(explain(error));
      if (this.#host && /EADDRINUSE/.test(explain(error))) {
        say('A new version starts before the old one stops, so a service that holds a port needs a restart.');
      }
      say(this.#host ? 'The last good version keeps serving.' : 'Serving starts once that is fixed and saved.');
    }
  }

  async #start({ server }: Loaded): Promise<void> {
    await server.start();
    await this.serve(server);
    this.#host = server;
    this.#fixed = fixedOptions(server.options);
    say(`Serving ${server.options.name}, and watching for changes.`);
  }

  async #swap(host: Server, { server, options }: Loaded, began: number): Promise<void> {
    await server.close();
    await host.replace(options);
    say(`Reloaded in ${Math.round(performance.now() - began)} ms.`);
    const changed = Object.entries(fixedOptions(options)).filter(
      ([key, value]) => !isDeepStrictEqual(value, this.#fixed[key]),
    );
    if (changed.length > 0) say(`Restart to apply the change to ${changed.map(([key]) => key).join(' and ')}.`);
  }
}
