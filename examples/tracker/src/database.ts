import { mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import Sqlite from 'better-sqlite3';
import { Service } from 'tercet';
import { SAMPLE_ROWS } from './sample-data.js';
import { Settings } from './settings.js';

const SCHEMA = `
  CREATE TABLE sprints (number INTEGER PRIMARY KEY, goal TEXT NOT NULL, starts_on TEXT NOT NULL, ends_on TEXT NOT NULL);
  CREATE TABLE issues (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT COLLATE NOCASE AS ('PROJ-' || number) UNIQUE,
    repo TEXT NOT NULL,
    title TEXT NOT NULL,
    body TEXT,
    priority TEXT NOT NULL CHECK (priority IN ('low', 'medium', 'high', 'critical')),
    status TEXT NOT NULL DEFAULT 'new' CHECK (status IN ('new', 'triaged', 'in progress', 'done')),
    assignee TEXT,
    sprint INTEGER REFERENCES sprints
  );
  CREATE INDEX issues_by_sprint ON issues (sprint);
  CREATE TABLE pages (id TEXT PRIMARY KEY, title TEXT NOT NULL, body TEXT NOT NULL);
  CREATE TABLE metrics (dashboard TEXT, name TEXT, value REAL NOT NULL, unit TEXT, PRIMARY KEY (dashboard, name));`;

/** The tracker's SQLite database. The first start creates it, with sample data. */
@Service()
export class Database extends Sqlite {
  constructor({ dataDir }: Settings) {
    mkdirSync(dataDir, { recursive: true });
    super(resolve(dataDir, 'tracker.db'));
  }

  onStart(): void {
    // A long query of run_query then holds up no writer.
    this.pragma('journal_mode = WAL');
    this.transaction(() => {
      const isNew = this.pragma('user_version', { simple: true }) === 0;
      if (isNew) this.exec([SCHEMA, SAMPLE_ROWS, 'PRAGMA user_version = 1'].join('\n'));
    }).immediate();
  }

  onStop(): void {
    this.close();
  }

  /** The first column of a query's rows. */
  column(sql: string, ...values: unknown[]): string[] {
    return this.prepare<unknown[], string>(sql)
      .pluck()
      .all(...values);
  }
}
