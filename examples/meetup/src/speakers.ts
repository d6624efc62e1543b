import { Matches } from 'class-validator';
import { Context, Describe, Inject, Service, Tool, UserError } from 'tercet';
import { DATABASE, type Database } from './database.js';
import { GitHub } from './github.js';

class Handle {
  @Describe('A GitHub user name with no @, such as octocat') @Matches(/^[A-Za-z0-9][\w-]{0,38}$/) handle!: string;
}

interface Speaker {
  readonly handle: string;
  readonly name: string;
  readonly bio: string | null;
  readonly company: string | null;
  readonly location: string | null;
  readonly website: string | null;
}

/** The people who give talks. */
@Service()
export class Speakers {
  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly github: GitHub,
  ) {}

  @Tool("Get a speaker's profile", { readOnly: true })
  getSpeaker({ handle }: Handle): Speaker {
    const speaker = this.db.prepare<[string], Speaker>('SELECT * FROM speakers WHERE handle = ?').get(handle);
    if (!speaker) throw new UserError(`No speaker has the handle "${handle}". list_events gives each event's speaker.`);
    return speaker;
  }

  @Tool("Update a speaker's profile from their public one on GitHub. A new handle adds a speaker.", {
    idempotent: true,
    openWorld: true,
  })
  async enrichSpeakerFromGithub({ handle }: Handle, ctx: Context): Promise<Speaker> {
    const { login, name, bio, company, location, blog } = await this.github.user(handle, ctx.signal);
    // What GitHub leaves empty keeps the value that it has here.
    return this.db
      .prepare<object, Speaker>(
        `INSERT INTO speakers VALUES (@handle, coalesce(@name, @login), @bio, @company, @location, @website)
         ON CONFLICT DO UPDATE SET
           name = coalesce(@name, name), bio = coalesce(@bio, bio), company = coalesce(@company, company),
           location = coalesce(@location, location), website = coalesce(@website, website)
         RETURNING *`,
      )
      .get({ handle, login, name: name || null, bio: bio || null, company, location, website: blog || null })!;
  }
}
