import { createInterface } from 'node:readline';
import { Client, SILENCE_MS } from './client.mjs';

/** A client on a child's stdin and stdout. It may have many requests in flight. */
export class StdioClient extends Client {
  #waiting = new Map();
  #input;
  #silence = setTimeout(() => {
    if (this.#waiting.size > 0) throw new Error(`An answer was lost: the server was silent for ${SILENCE_MS} ms.`);
  }, SILENCE_MS).unref();

  constructor({ stdin, stdout }, era) {
    super(era);
    this.#input = stdin;
    createInterface({ input: stdout }).on('line', (line) => {
      const message = JSON.parse(line);
      if ('method' in message) return;
      this.#waiting.get(message.id)(message);
      this.#waiting.delete(message.id);
    });
  }

  async send(message) {
    this.#silence.refresh();
    this.#input.write(`${JSON.stringify(message)}\n`);
    if ('id' in message) return new Promise((resolve) => this.#waiting.set(message.id, resolve));
  }

  close() {}
}
