import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import { Service, UserError } from 'tercet';
import { SAMPLE_HISTORY } from './sample-data.js';
import { Settings } from './settings.js';

const MAX_MIB = 5;

async function git(folder: string, args: string[], input?: string): Promise<Buffer> {
  const running = promisify(execFile)('git', ['-C', folder, '--literal-pathspecs', ...args], {
    // Neither an inherited GIT_DIR nor a repository further up may stand in for the one in this folder.
    env: { PATH: process.env.PATH, HOME: process.env.HOME, GIT_CEILING_DIRECTORIES: dirname(folder) },
    encoding: 'buffer',
    maxBuffer: MAX_MIB * 2 ** 20,
  });
  // If git exits without reading its input, its own error says why.
  running.child.stdin!.on('error', () => {}).end(input);
  try {
    return (await running).stdout;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') throw error;
    throw new UserError(`That is over ${MAX_MIB} MiB, too large to send.`);
  }
}

async function sampleIn(dataDir: string): Promise<string> {
  const folder = resolve(dataDir, 'repo');
  if (existsSync(folder)) return folder;
  mkdirSync(dataDir, { recursive: true });
  // Built aside, so that an interrupted start leaves no half of a repository.
  const draft = mkdtempSync(`${folder}-`);
  await git(draft, ['init', '--initial-branch=main']);
  await git(draft, ['fast-import', '--date-format=now'], SAMPLE_HISTORY);
  await git(draft, ['reset', '--hard']);
  renameSync(draft, folder);
  return folder;
}

/**
 * A git repository. A caller's branch is looked up under refs/heads, and from then on git gets its hash. A caller's
 * path or new name follows `--`. So neither can be read as an option or as a revision.
 */
@Service()
export class Repository {
  #folder!: string;

  constructor(private readonly settings: Settings) {}

  async onStart(): Promise<void> {
    const folder = this.settings.repoDir ?? (await sampleIn(this.settings.dataDir));
    try {
      this.#folder = realpathSync(folder);
      await this.#text('rev-parse', '--git-dir');
    } catch (error) {
      throw new Error(`REPO_DIR must be the top folder of a git repository. ${folder}: ${(error as Error).message}`);
    }
  }

  /** Each branch's commit, by name. */
  branches(): Promise<Map<string, string>> {
    return this.#refs('refs/heads');
  }

  /** Each fetched pull request's commit, by number. */
  async pullRequests(): Promise<Map<string, string>> {
    const refs = await this.#refs('refs/pull/*/head');
    return new Map([...refs].map(([name, commit]) => [dirname(name), commit]));
  }

  /** What a commit changes, since it left the current branch. */
  diff(commit: string): Promise<string> {
    return this.#text('diff', '--no-color', '--no-ext-diff', `HEAD...${commit}`, '--');
  }

  async paths(branch: string): Promise<string[]> {
    const commit = await this.#tip(branch);
    return commit ? (await this.#text('ls-tree', '-rz', '--name-only', commit)).split('\0').filter(Boolean) : [];
  }

  /** A file as it is committed. The working tree is never read. */
  async file(branch: string, path: string): Promise<Buffer | undefined> {
    const commit = await this.#tip(branch);
    const isPlain = path.split('/').every((part) => !['', '.', '..'].includes(part) && !part.includes('\0'));
    if (!commit || !isPlain) return undefined;
    const blob = /^\d+ blob (\w+)/.exec(await this.#text('ls-tree', commit, '--', path))?.[1];
    return blob ? git(this.#folder, ['cat-file', 'blob', blob]) : undefined;
  }

  /** Gives the new branch's commit. It starts at `from`, or else at the current branch. */
  async createBranch(name: string, from: string | undefined): Promise<string> {
    const start = from === undefined ? 'HEAD' : await this.#tip(from);
    if (!start) throw new UserError(`There is no branch "${from}" to start from.`);
    await this.#text('branch', '--no-track', '--', name, start).catch((error: { stderr?: Buffer }) => {
      const reason = /^fatal: (.*)/m.exec(String(error.stderr))?.[1];
      throw reason ? new UserError(`The branch was not created: ${reason}`) : error;
    });
    return (await this.#tip(name))!;
  }

  /** The pattern only narrows the list. The name has to match exactly. */
  async #tip(branch: string): Promise<string | undefined> {
    return branch.includes('\0') ? undefined : (await this.#refs(`refs/heads/${branch}`)).get(branch);
  }

  async #refs(pattern: string): Promise<Map<string, string>> {
    const lines = await this.#text('for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', pattern);
    return new Map([...lines.matchAll(/^(.+) (\w+)$/gm)].map(([, name, commit]) => [name!, commit!]));
  }

  async #text(...args: string[]): Promise<string> {
    return (await git(this.#folder, args)).toString();
  }
}
