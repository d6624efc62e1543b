import { IsInt, IsString, Min, MinLength } from 'class-validator';
import { Describe, Prompt, Resource, Service, Tool, createServer } from 'tercet';
import { IDENTITY, KINDS, catalogue, seat } from './catalogue.mjs';

// Each capability has a service and an input class of its own, as if it had been written out.
const providers = catalogue().map(({ index, name, description }) => {
  const kind = process.env.MIXED ? KINDS[index % KINDS.length] : 'tool';
  const Publish =
    kind === 'template'
      ? Resource(`seats://${name}/{event_id}/{name}{?guests}`, { name, description })
      : (kind === 'tool' ? Tool : Prompt)(description, { name });

  class Rsvp {
    @Describe('The id of an event') @IsString() event_id!: string;
    @IsString() @MinLength(1) name!: string;
    @IsInt() @Min(0) guests: number = 0;
  }

  @Service()
  class Series {
    @Publish
    rsvp(input: Rsvp) {
      return seat(name, input);
    }
  }
  return Series;
});

export default createServer({ ...IDENTITY, providers });
