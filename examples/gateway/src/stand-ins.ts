// What a real gateway finds already running. Delete this file, and point server.ts at your own.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import Sqlite from 'better-sqlite3';
import { Service } from 'tercet';
import { z } from 'zod';
import { data } from './data.js';

/** A database of orders, made afresh at each start. */
@Service()
export class SampleDatabase {
  url = '';
  #folder = '';

  onStart(): void {
    this.#folder = mkdtempSync(join(tmpdir(), 'gateway-'));
    const file = join(this.#folder, 'shop.db');
    new Sqlite(file).exec(readFileSync(data('shop.sql'), 'utf8')).close();
    this.url = `sqlite:${file}`;
  }

  onStop(): void {
    rmSync(this.#folder, { recursive: true });
  }
}

/** The HTTP API that `carrier.yaml` describes, on a free local port. */
@Service()
export class SampleCarrier {
  url = '';
  readonly #parcels = new Map([
    ['/parcels/P-100', { status: 'delivered', days_in_transit: 2 }],
    ['/parcels/P-200', { status: 'in transit', days_in_transit: 9 }],
  ]);
  readonly #http = createServer((request, response) => {
    const parcel = this.#parcels.get(request.url!);
    if (parcel && request.method === 'DELETE') parcel.status = 'recalled';
    response.writeHead(parcel ? 200 : 404, { 'content-type': 'application/json' });
    response.end(JSON.stringify(parcel ?? { error: 'No parcel has that code' }));
  });

  async onStart(): Promise<void> {
    await once(this.#http.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.#http.address() as AddressInfo).port}`;
  }

  onStop(): void {
    this.#http.close();
  }
}

/** A help desk written on the official SDK, with no knowledge of Tercet. */
export function sampleHelpDesk(): McpServer {
  const tickets: string[] = [];
  const server = new McpServer({ name: 'help-desk', version: '1.0.0' });
  server.registerTool(
    'list_tickets',
    { description: 'List the open tickets', annotations: { readOnlyHint: true } },
    () => ({
      content: [{ type: 'text', text: JSON.stringify(tickets) }],
    }),
  );
  server.registerTool(
    'open_ticket',
    { description: 'Open a ticket', inputSchema: { subject: z.string() }, annotations: { destructiveHint: false } },
    ({ subject }) => ({ content: [{ type: 'text', text: `Opened ticket ${tickets.push(subject)}.` }] }),
  );
  return server;
}
