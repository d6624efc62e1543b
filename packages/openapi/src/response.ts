import { isUtf8 } from 'node:buffer';
import { UserError, audio, embed, image } from 'tercet';
import { JSON_TYPE, TEXT_TYPE } from './body.js';

const MAX_ERROR_BYTES = 4000;

/** What a tool returns for a response. A failure is thrown, with its status. */
export async function valueOf(response: Response, name: string, maxBytes: number): Promise<unknown> {
  const status = `HTTP ${response.status} ${response.statusText}`.trim();
  const type = response.headers.get('content-type') ?? '';
  const { bytes, whole } = await readUpTo(response, response.ok ? maxBytes : MAX_ERROR_BYTES);
  if (!response.ok) {
    const wait = response.headers.get('retry-after');
    const detail = type === '' || JSON_TYPE.test(type) || TEXT_TYPE.test(type) ? decode(bytes, type) : '';
    throw new UserError([status, wait && `Retry-After: ${wait}`, detail, !whole && '(cut)'].filter(Boolean).join('\n'));
  }
  if (!whole)
    throw new UserError(
      `The call did run (${status}), but its response has over ${maxBytes} bytes. Narrow the request.`,
    );
  if (bytes.length === 0)
    return response.headers.has('location') ? `${status}\nLocation: ${response.headers.get('location')}` : status;
  if (JSON_TYPE.test(type)) return parseJson(decode(bytes, type));
  const essence = type.split(';')[0]!.trim().toLowerCase();
  if (/^image\/(png|jpeg|gif|webp)$/.test(essence)) return image(bytes, essence);
  if (essence.startsWith('audio/')) return audio(bytes, essence);
  if (TEXT_TYPE.test(type) || (/^$|charset=/i.test(type) && isUtf8(bytes))) return decode(bytes, type);
  return embed(`result://${name}`, bytes, essence || undefined);
}

async function readUpTo(response: Response, limit: number): Promise<{ bytes: Buffer; whole: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    if ((size += chunk.length) > limit) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, limit)), whole: size <= limit };
}

function decode(bytes: Uint8Array, type: string): string {
  return new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1]).decode(bytes);
}

/** Integers that a number cannot hold become strings, as a bigint does in any result. What is not JSON stays text. */
function parseJson(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    if (!/\d{16}/.test(text)) return value;
    const isRounded = (token: string): boolean => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
    return JSON.parse(
      text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][-+.\deE]*/g, (token) => (isRounded(token) ? `"${token}"` : token)),
    );
  } catch {
    return text;
  }
}
