import { IsString } from 'class-validator';
import { Context, Resource, Service, Tool } from 'tercet';
import { PIXEL } from './media.js';

const WATCHED = 'test://watched-resource';

class Item {
  @IsString() id!: string;
}

/** Text, bytes, a template, and a resource to subscribe to. */
@Service()
export class Resources {
  @Resource('test://static-text', { description: 'Fixed text', mimeType: 'text/plain', cache: { ttlMs: 60_000 } })
  staticText(): string {
    return 'This is the content of the static text resource.';
  }

  @Resource('test://static-binary', { description: 'A fixed image', mimeType: 'image/png' })
  staticBinary(): Buffer {
    return PIXEL;
  }

  @Resource('test://template/{id}/data', { description: 'JSON for any id', mimeType: 'application/json' })
  templateData({ id }: Item): object {
    return { id, templateTest: true, data: `Data for ID: ${id}` };
  }

  @Resource(WATCHED, { description: 'The time of day, to subscribe to' })
  watchedResource(): string {
    return new Date().toISOString();
  }

  @Tool(`Notify the subscribers of ${WATCHED}`)
  touchWatchedResource(ctx: Context): string {
    ctx.updated(WATCHED);
    return 'Notified.';
  }
}
