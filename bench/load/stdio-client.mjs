import { createInterface } from 'node:readline';
import { Client } from './client.mjs';

/** A client on a child's stdin and stdout. It may have many requests in flight. */
export class StdioClient extends Client {
  #waiting = new Map();
  #input;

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
    this.#input.write(`${JSON.stringify(message)}\n`);
    if ('id' in message) return new Promise((resolve) => this.#waiting.set(message.id, resolve));
  }

  close() {}
}
