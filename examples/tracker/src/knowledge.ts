import { IsString } from 'class-validator';
import { Resource, type ResourceInstance, Service } from 'tercet';
import { Database } from './database.js';

class PageId {
  @IsString() id!: string;
}

class DashboardName {
  @IsString() name!: string;
}

/** The wiki and the dashboards: context that a host attaches, with no step by the model. */
@Service()
export class Knowledge {
  constructor(private readonly db: Database) {}

  @Resource('confluence://page/{id}', {
    description: 'A wiki page',
    mimeType: 'text/markdown',
    list(this: Knowledge): ResourceInstance[] {
      const pages = this.db.prepare<[], { id: string; title: string }>('SELECT id, title FROM pages').all();
      return pages.map(({ id, title }) => ({ uri: `confluence://page/${encodeURIComponent(id)}`, name: title }));
    },
  })
  wikiPage({ id }: PageId): string | undefined {
    return this.db.column("SELECT '# ' || title || '\n\n' || body FROM pages WHERE id = ?", id)[0];
  }

  @Resource('metrics://dashboard/{name}', {
    description: "A dashboard's current figures",
    mimeType: 'application/json',
    // Other programs write the figures and tell nobody, so a short life is what keeps them fresh.
    cache: { ttlMs: 10_000, shared: true },
    list(this: Knowledge): ResourceInstance[] {
      const names = this.db.column('SELECT DISTINCT dashboard FROM metrics');
      return names.map((name) => ({ uri: `metrics://dashboard/${encodeURIComponent(name)}`, name }));
    },
  })
  dashboard({ name }: DashboardName): object | undefined {
    const metrics = this.db
      .prepare('SELECT name, value, unit FROM metrics WHERE dashboard = ? ORDER BY name')
      .all(name);
    return metrics.length > 0 ? { name, metrics } : undefined;
  }
}
