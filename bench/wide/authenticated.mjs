import { generateKeyPairSync, sign } from 'node:crypto';
import { RAISED_RATE, cachedRead, call, caller, plainRead } from '../load/everyday-workloads.mjs';
import { HOST } from '../load/subject.mjs';
import { jsonServer } from './json-server.mjs';

const CALLERS = 10_000;
const RESOURCE = `http://${HOST}/mcp`;
const limits = { rate: RAISED_RATE };

/** Has each request come from another caller. A 2025 session belongs to one, so this is for 2026. */
const from = (callerOf, workload) => (client, n) => workload(Object.assign(client, callerOf(n)), n);
const oneOfMany = (n) => caller(n % CALLERS);

export const bearer = {
  eras: ['2026'],
  prepare: () => ({ settings: { callers: CALLERS, limits } }),
  callerOf: caller,
  workloads: {
    'Bearer token: tool call': call,
    'Bearer token: tool call, 10,000 callers': from(oneOfMany, call),
    'Bearer token: cached read, 10,000 callers': from(oneOfMany, cachedRead),
  },
};

const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const issuer = await jsonServer((path) =>
  path === '/keys'
    ? { keys: [{ ...publicKey.export({ format: 'jwk' }), kid: 'sample' }] }
    : { issuer, jwks_uri: `${issuer}/keys` },
);

function tokenHolder(index) {
  const { callerId } = caller(index);
  const claims = { iss: issuer, aud: RESOURCE, sub: callerId, exp: Math.floor(Date.now() / 1000) + 3600 };
  const signed = [{ alg: 'ES256', typ: 'at+jwt', kid: 'sample' }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  const signature = sign('sha256', Buffer.from(signed), { key: privateKey, dsaEncoding: 'ieee-p1363' });
  return { callerId, token: `${signed}.${signature.toString('base64url')}` };
}

export const oauth = {
  eras: ['2026'],
  prepare: () => ({ settings: { oauth: { issuer, resource: RESOURCE }, limits } }),
  callerOf: tokenHolder,
  workloads: {
    'OAuth: tool call': call,
    'OAuth: resource read, a new ES256 token each time': from(tokenHolder, plainRead),
  },
};
