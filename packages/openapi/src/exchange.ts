import { UserError } from 'tercet';

export interface ApiRequest {
  readonly url: URL;
  readonly method: string;
  readonly headers: Headers;
  readonly body?: string | Blob;
}

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MAX_REDIRECTS = 10;

/** `fetch`, except that another origin gets nothing of ours. On a redirect, `fetch` drops only the headers that it knows. */
export async function exchange(first: ApiRequest, signal: AbortSignal): Promise<Response> {
  let request = first;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const { url, ...init } = request;
    const response = await fetch(url, { ...init, redirect: 'manual', signal });
    const location = response.headers.get('location');
    if (location === null || !REDIRECTS.has(response.status)) return response;
    await response.body?.cancel();
    request = redirected(request, response.status, new URL(location, url));
  }
  throw new UserError(`The API redirected more than ${MAX_REDIRECTS} times.`);
}

function redirected(request: ApiRequest, status: number, url: URL): ApiRequest {
  const reads = request.method === 'GET' || request.method === 'HEAD';
  const becomesGet = !reads && (status === 303 || (status < 303 && request.method === 'POST'));
  const stays = url.origin === request.url.origin;
  if (!/^https?:$/.test(url.protocol) || !(stays || reads || becomesGet)) {
    throw new UserError(
      `HTTP ${status}: the API redirected the request to ${url.protocol}//${url.host}, where it is not sent.`,
    );
  }
  const headers = new Headers(stays ? request.headers : { accept: request.headers.get('accept') ?? '*/*' });
  if (!becomesGet) return { ...request, url, headers };
  headers.delete('content-type');
  return { url, method: 'GET', headers };
}

/** Why something failed. `fetch` says only "fetch failed", and keeps the reason as its cause. */
export function failureOf(error: unknown): string {
  const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
  return cause?.code ?? cause?.message ?? message;
}
