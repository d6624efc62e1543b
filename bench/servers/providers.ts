// One of each base provider, on what wide/providers.mjs has set up.
import { join } from 'node:path';
import { createServer, mount } from 'tercet';
import { FileProvider, PromptProvider } from 'tercet/files';
import { OpenApiProvider } from 'tercet/openapi';
import { ProxyProvider } from 'tercet/proxy';
import { SqlProvider } from 'tercet/sql';
import { IDENTITY } from './catalogue.mjs';

const { folder, api, upstream } = JSON.parse(process.env.SETTINGS!) as Record<'folder' | 'api' | 'upstream', string>;

export default createServer({
  ...IDENTITY,
  providers: [
    new FileProvider({ root: join(folder, 'files') }),
    new PromptProvider({ root: join(folder, 'prompts') }),
    new SqlProvider({ url: `sqlite:${join(folder, 'seats.db')}` }),
    new OpenApiProvider({ spec: join(folder, 'openapi.json'), baseUrl: api }),
    mount(new ProxyProvider({ command: process.execPath, args: [upstream], write: true }), { prefix: 'upstream' }),
  ],
});
