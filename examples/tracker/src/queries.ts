import { Service } from 'tercet';
import { SqlProvider } from 'tercet/sql';
import { Database } from './database.js';

/** `run_query` and the tables' schemas, on read-only connections of their own. */
@Service()
export class Queries extends SqlProvider {
  // Depending on the database makes it start first, so that its file is there.
  constructor(db: Database) {
    super({ url: `sqlite:${db.name}` });
  }
}
