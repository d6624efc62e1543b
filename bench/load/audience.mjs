import { NOTE } from './everyday-workloads.mjs';
import { times } from './measure.mjs';
import { use } from './workloads.mjs';

const ARRIVAL_MS = 30_000;

/** Open streams that are all subscribed to one resource. */
export class Audience {
  streams = [];
  #awaited = new Set();
  #onComplete;

  /** `clientOf(index)` opens the client of each stream. */
  async open(count, clientOf) {
    await times(count, async (index) => {
      const client = await clientOf(index);
      const stream = await client.subscribe(NOTE, (uri) => {
        if (uri === NOTE && this.#awaited.delete(stream) && this.#awaited.size === 0) this.#onComplete();
      });
      client.close();
      this.streams.push(stream);
    });
    return this;
  }

  /** A workload: changes the resource, and throws unless every stream hears of it. */
  change = async (client, n) => {
    this.#awaited = new Set(this.streams);
    let timer;
    const heard = new Promise((resolve, reject) => {
      this.#onComplete = resolve;
      timer = setTimeout(() => reject(new Error(`${this.#awaited.size} streams missed a change.`)), ARRIVAL_MS);
    });
    await Promise.all([use.tool(client, 'post', { text: `change ${n}` }), heard]).finally(() => clearTimeout(timer));
  };

  close() {
    for (const stream of this.streams.splice(0)) stream.close();
  }
}
