import { Context, Service, Tool, createServer, mount } from 'tercet';
import { FileProvider, PromptProvider } from 'tercet/files';
import { OpenApiProvider } from 'tercet/openapi';
import { ProxyProvider } from 'tercet/proxy';
import { SqlProvider } from 'tercet/sql';
import { data } from './data.js';
import { SampleCarrier, SampleDatabase, sampleHelpDesk } from './stand-ins.js';

@Service()
class Shop extends SqlProvider {
  constructor(database: SampleDatabase) {
    super({ url: database.url });
  }

  @Tool('List the orders that have not been sent yet', { readOnly: true })
  unsentOrders(ctx: Context): Promise<unknown> {
    return this.query('SELECT id, item FROM orders WHERE tracking_code IS NULL', [], ctx);
  }
}

@Service()
class Carrier extends OpenApiProvider {
  constructor(api: SampleCarrier) {
    super({ spec: data('carrier.yaml'), baseUrl: api.url });
  }
}

export default createServer({
  name: 'gateway',
  version: '1.0.0',
  instructions: "A shop's support desk: its orders, their parcels, the handbook and the tickets.",
  providers: [
    new PromptProvider({ root: data('prompts') }),
    mount(new FileProvider({ root: data('handbook') }), { prefix: 'handbook' }),
    mount(Shop, { prefix: 'shop' }),
    mount(Carrier, { prefix: 'carrier' }),
    // Every provider only reads until it is told otherwise. Opening a ticket is the one write here.
    mount(new ProxyProvider({ server: sampleHelpDesk(), write: true }), { prefix: 'desk' }),
  ],
});
