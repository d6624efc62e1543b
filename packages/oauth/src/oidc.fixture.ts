import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair } from 'jose';
// @ts-expect-error -- it ships no types.
import { Provider } from 'oidc-provider';

// A real identity provider, with its own sample pages for login and consent.
const server = createServer();
await once(server.listen(0, '127.0.0.1'), 'listening');
const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
const { privateKey } = await generateKeyPair('RS256', { extractable: true });

const provider = new Provider(issuer, {
  jwks: { keys: [await exportJWK(privateKey)] },
  scopes: ['openid', 'offline_access', 'read', 'admin'],
  clients: [
    { client_id: 'server', client_secret: process.env.SECRET, grant_types: [], response_types: [], redirect_uris: [] },
  ],
  // The SDK clients register with the scopes of their first login, and this provider would hold them to those.
  extraClientMetadata: {
    properties: ['any'],
    validator: (_ctx: unknown, _key: string, _value: unknown, metadata: { scope?: string }) => {
      delete metadata.scope;
    },
  },
  features: {
    registration: { enabled: true },
    introspection: { enabled: true, allowedPolicy: () => true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo: () => ({ scope: 'read admin', accessTokenFormat: process.env.FORMAT }),
    },
  },
});
server.on('request', provider.callback());
console.log(`Issuer: ${issuer}.`);
