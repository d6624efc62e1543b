import { Loader } from '../loader.js';
import { Misuse, explain } from '../problem.js';
import { Project } from '../project.js';
import { servesStdio } from '../stdout-guard.js';
import { inspect } from './inspector.js';
import { Reloader, say } from './reloader.js';
import { watchSources } from './watch.js';

interface DevOptions {
  readonly port?: string;
  readonly scopes?: string;
  readonly inspect?: boolean;
}

/** Keeps a client's first messages for the server to come, and exits if the client leaves first. Gives the undo. */
function holdInput(): () => void {
  const { stdin } = process;
  const held: Buffer[] = [];
  const read = (): void => {
    for (let chunk; (chunk = stdin.read());) held.push(chunk);
  };
  const leave = (): never => process.exit(1);
  stdin.on('readable', read).on('end', leave);
  return () => stdin.off('readable', read).off('end', leave).unshift(Buffer.concat(held));
}

/** Serves until a signal or the end of input, at which the server exits the process. */
export async function dev(entry: string, options: DevOptions): Promise<void> {
  if (options.port !== undefined && !(/^\d+$/.test(options.port) && Number(options.port) <= 65_535)) {
    throw new Misuse(`--port takes a number from 0 to 65535, and "${options.port}" is not one.`);
  }
  const project = await Project.open(entry);
  if (options.inspect) return inspect(project, options.scopes);
  project.loadEnv();
  const loader = await Loader.open(project);

  // A slip in one version must not disconnect the clients.
  process.stderr.on('error', () => {});
  process.on('uncaughtException', (error) => say(`Uncaught ${explain(error)}`));

  let release: (() => void) | undefined;
  const reloader = new Reloader(loader, (server) => {
    release?.();
    return loader.serve(server);
  });
  await reloader.reload(true);
  if (reloader.failing && servesStdio()) release = holdInput();
  if (servesStdio() && process.stdin.isTTY) {
    say('Serving stdio, for a client that starts this command. Add --inspect to try it, or --port 3000 for HTTP.');
  }
  await watchSources(project, loader.sources, reloader);
}
