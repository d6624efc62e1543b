// A server that uses most of the core, for the wide pass and the soak.
import { once } from 'node:events';
import { Type } from 'class-transformer';
import { IsArray, IsBoolean, IsInt, IsString, Min, MinLength, ValidateNested } from 'class-validator';
import { Context, Prompt, Resource, Service, Tool, UserError, createServer } from 'tercet';
import { IDENTITY, MEGABYTE, seat } from './catalogue.mjs';
import { settings } from './settings.js';

class Rsvp {
  @IsString() event_id!: string;
  @IsString() @MinLength(1) name!: string;
  @IsInt() @Min(0) guests: number = 0;
}

class Rsvps {
  @IsArray() @ValidateNested({ each: true }) @Type(() => Rsvp) rows!: Rsvp[];
}

class Note {
  @IsString() text!: string;
}

class Consent {
  @IsBoolean() agreed!: boolean;
}

const EVENTS = Array.from({ length: 1000 }, (_, index) => `event-${index}`);
const CACHE = { ttlMs: 60_000 };

@Service()
class Seats {
  @Tool('Register a person', { name: 'rsvp_0' })
  rsvp(input: Rsvp) {
    return seat('rsvp_0', input);
  }

  @Resource('seats://rsvp_0/{event_id}/{name}{?guests}')
  ticket(input: Rsvp) {
    return seat('rsvp_0', input);
  }

  @Prompt('Invite a person', {
    name: 'rsvp_0',
    complete: { event_id: (typed) => EVENTS.filter((event) => event.startsWith(typed)) },
  })
  invite(input: Rsvp) {
    return seat('rsvp_0', input);
  }

  @Tool('Count the guests of many people')
  countGuests({ rows }: Rsvps) {
    return String(rows.reduce((sum, { guests }) => sum + guests, 0));
  }

  @Tool('Register a person, with progress')
  rsvpSlowly(input: Rsvp, ctx: Context) {
    ctx.progress(1, 2);
    ctx.progress(2, 2);
    return seat('rsvp_slowly', input);
  }

  @Tool('Register a person who agrees to it')
  async rsvpIfAgreed(input: Rsvp, ctx: Context) {
    const consent = await ctx.elicit(input.event_id, Consent);
    if (!consent?.agreed) throw new UserError(`No seat at ${input.event_id}`);
    return seat('rsvp_if_agreed', input);
  }

  @Tool('Wait until the call is cancelled')
  async wait(ctx: Context) {
    ctx.progress(1);
    await once(ctx.signal, 'abort');
  }
}

@Service()
class Board {
  readonly #notes = new Map<string, string>();

  @Resource('board://plain')
  plain(ctx: Context) {
    return `for ${ctx.caller.id}`;
  }

  @Resource('board://cached', { cache: CACHE })
  cached(ctx: Context) {
    return `for ${ctx.caller.id}`;
  }

  @Resource('board://large')
  large() {
    return MEGABYTE;
  }

  @Tool('Give more text than a result may hold')
  overflow() {
    return MEGABYTE;
  }

  @Tool('Count the characters of a text')
  measure({ text }: Note) {
    return String(text.length);
  }

  @Resource('board://note', { cache: CACHE })
  note(ctx: Context) {
    return this.#notes.get(ctx.caller.id) ?? '';
  }

  @Tool("Replace the caller's note")
  post({ text }: Note, ctx: Context) {
    this.#notes.set(ctx.caller.id, text);
    ctx.updated('board://note');
    return text;
  }
}

@Service({ scope: 'call' })
class Transaction {
  open = false;
  constructor(readonly ctx: Context) {}

  onStart() {
    this.open = true;
  }

  onStop() {
    this.open = false;
  }
}

@Service({ scope: 'call' })
class People {
  constructor(readonly transaction: Transaction) {}
}

@Service({ scope: 'call' })
class Ledger {
  constructor(
    readonly transaction: Transaction,
    readonly people: People,
    readonly board: Board,
  ) {}
}

@Service({ scope: 'call', use: (_call, next) => next() })
class Account {
  constructor(
    private readonly people: People,
    private readonly ledger: Ledger,
  ) {}

  @Tool('Say who is calling')
  whoami() {
    const { transaction } = this.people;
    if (!transaction.open || transaction !== this.ledger.transaction) throw new Error('The scope is wrong.');
    return transaction.ctx.caller.id;
  }
}

export default createServer({ ...IDENTITY, providers: [Seats, Board, Account], ...settings });
