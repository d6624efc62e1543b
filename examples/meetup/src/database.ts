import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { type Binding, token } from 'tercet';
import { Settings } from './settings.js';

export type Database = Sqlite.Database;

export const DATABASE = token<Database>('Database');

const SCHEMA = `
  CREATE TABLE speakers (
    handle TEXT PRIMARY KEY COLLATE NOCASE, name TEXT NOT NULL, bio TEXT, company TEXT, location TEXT, website TEXT
  );
  CREATE TABLE events (
    number INTEGER PRIMARY KEY, id TEXT AS ('event-' || number) UNIQUE,
    title TEXT NOT NULL, starts_at TEXT NOT NULL, venue TEXT NOT NULL, speaker TEXT REFERENCES speakers
  );
  CREATE TABLE rsvps (
    event_id TEXT NOT NULL REFERENCES events (id), seat INTEGER NOT NULL, name TEXT NOT NULL, person TEXT NOT NULL,
    PRIMARY KEY (event_id, seat), UNIQUE (event_id, person)
  );`;

// The speakers are GitHub's mascots, so that enriching them finds a profile.
const SAMPLE_DATA = `
  INSERT INTO speakers (handle, name, bio) VALUES
    ('octocat', 'Sample Speaker One', 'Sample data. Talks about protocols.'),
    ('hubot', 'Sample Speaker Two', 'Sample data. Talks about automation.');
  INSERT INTO events (title, starts_at, venue, speaker) VALUES
    ('Sample: tools, resources and prompts', date('now', '+7 days') || 'T18:00:00.000Z', 'Sample Hall', 'octocat'),
    ('Sample: one server, two blast radii', date('now', '+35 days') || 'T18:00:00.000Z', 'Sample Hall', 'hubot');`;

function open({ dataDir }: Settings): Database {
  mkdirSync(dataDir, { recursive: true });
  const db = new Sqlite(join(dataDir, 'meetup.db'));
  db.pragma('journal_mode = WAL');
  db.transaction(() => {
    if (db.pragma('user_version', { simple: true }) === 0) db.exec(`${SCHEMA} ${SAMPLE_DATA} PRAGMA user_version = 1`);
  }).immediate();
  return db;
}

/** Opens the database when the server starts, and closes it when the server stops. */
export const database: Binding<Database> = {
  provide: DATABASE,
  useFactory: open,
  inject: [Settings],
  dispose: (db) => db.close(),
};
