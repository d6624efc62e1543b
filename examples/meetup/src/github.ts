import { Service, UserError } from 'tercet';
import { Settings } from './settings.js';

/** The fields of GitHub's public user that the meetup keeps. */
export interface GitHubUser {
  readonly login: string;
  readonly name: string | null;
  readonly bio: string | null;
  readonly company: string | null;
  readonly location: string | null;
  readonly blog: string | null;
}

const TIMEOUT_MS = 10_000;

/** When to try again, if this answer is one of GitHub's two rate limits. */
function retryAdvice({ status, headers }: Response, body: string): string | undefined {
  if (status !== 403 && status !== 429) return undefined;
  if (headers.has('retry-after')) return `in ${headers.get('retry-after')} seconds`;
  const reset = Number(headers.get('x-ratelimit-reset'));
  if (headers.get('x-ratelimit-remaining') === '0' && reset) return `after ${new Date(reset * 1000).toISOString()}`;
  return status === 429 || /rate limit/i.test(body) ? 'in a minute' : undefined;
}

/** A client of GitHub's users API. */
@Service()
export class GitHub {
  constructor(private readonly settings: Settings) {}

  async user(handle: string, signal: AbortSignal): Promise<GitHubUser> {
    const { response, body } = await this.#get(`/users/${encodeURIComponent(handle)}`, signal);
    if (response.ok) return JSON.parse(body) as GitHubUser;
    if (response.status === 404) throw new UserError(`GitHub has no user "${handle}".`);
    if (response.status === 401) throw new UserError("GitHub refused the server's GITHUB_TOKEN.");
    const when = retryAdvice(response, body);
    throw new UserError(
      when ? `GitHub's rate limit is reached. Try again ${when}.` : `GitHub answered with status ${response.status}.`,
    );
  }

  async #get(path: string, signal: AbortSignal): Promise<{ response: Response; body: string }> {
    const { githubApiUrl, githubToken } = this.settings;
    try {
      const response = await fetch(githubApiUrl.replace(/\/$/, '') + path, {
        headers: {
          accept: 'application/vnd.github+json',
          'user-agent': 'tercet-meetup',
          ...(githubToken && { authorization: `Bearer ${githubToken.trim()}` }),
        },
        signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
      });
      return { response, body: await response.text() };
    } catch (cause) {
      throw new UserError('GitHub could not be reached. The server may be offline; try again later.', { cause });
    }
  }
}
