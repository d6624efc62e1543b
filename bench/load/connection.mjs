import { connect } from 'node:net';
import { SILENCE_MS } from './client.mjs';
import { HOST } from './subject.mjs';

/**
 * A kept-alive HTTP/1.1 connection with one request at a time. Node's own client costs more per request than the
 * faster servers do, and would be what the benchmark measured.
 */
export class Connection {
  #port;
  #socket;
  #unread;
  #response;

  constructor(port) {
    this.#port = port;
  }

  /** Gives `{ status, head, body }`. With `onEvents`, an event stream's text goes there as it comes. */
  send(method, headers, body, onEvents) {
    this.#socket ??= this.#open();
    this.#socket.write(
      `${method} /mcp HTTP/1.1\r\nhost: ${HOST}:${this.#port}\r\n${headers}` +
        `content-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`,
    );
    return new Promise((resolve, reject) => {
      this.#response = { resolve, reject, onEvents, head: '', parts: [], awaited: 0, chunked: false, last: false };
    });
  }

  /** Hangs up, with a reset if `rudely`. A response under way never settles. The next request connects again. */
  close(rudely = false) {
    if (rudely) this.#socket?.resetAndDestroy();
    else this.#socket?.destroy();
    this.#socket = this.#response = this.#unread = undefined;
  }

  #open() {
    const socket = connect({ port: this.#port, host: HOST, noDelay: true, timeout: SILENCE_MS });
    const fail = (reason) => {
      if (socket !== this.#socket) return;
      this.#response?.reject(new Error(`An answer was lost: ${reason}`));
      this.close();
    };
    return socket
      .on('data', (data) => this.#read(this.#unread ? Buffer.concat([this.#unread, data]) : data))
      .on('timeout', () => fail(`the server was silent for ${SILENCE_MS} ms.`))
      .on('error', (error) => fail(error.message))
      .on('end', () => fail('the server closed the connection.'));
  }

  #read(data) {
    const response = this.#response;
    let at = 0;
    while (at < data.length && response === this.#response) {
      if (response.awaited > 0) {
        const part = data.subarray(at, at + response.awaited);
        at += part.length;
        response.awaited -= part.length;
        if (response.onEvents) response.onEvents(part);
        else response.parts.push(part);
      } else {
        const ending = response.head ? '\r\n' : '\r\n\r\n';
        const end = data.indexOf(ending, at, 'latin1');
        if (end < 0) break;
        this.#readFraming(response, data.toString('latin1', at, end));
        at = end + ending.length;
      }
      if (response.awaited === 0 && !response.chunked) this.#finish(response);
    }
    this.#unread = at < data.length && this.#socket ? data.subarray(at) : undefined;
  }

  /** Takes the head, or a line between chunks. */
  #readFraming(response, text) {
    if (!response.head) {
      response.head = text;
      const length = /\ncontent-length: *(\d+)/i.exec(text)?.[1];
      response.awaited = Number(length ?? 0);
      response.chunked = length === undefined;
      if (response.onEvents && !text.includes('text/event-stream')) response.onEvents = undefined;
    } else if (text) {
      response.awaited = parseInt(text, 16);
      response.last = response.awaited === 0;
    } else if (response.last) response.chunked = false;
  }

  #finish({ resolve, head, parts }) {
    this.#response = undefined;
    resolve({ status: Number(head.slice(9, 12)), head, body: parts.length === 1 ? parts[0] : Buffer.concat(parts) });
  }
}
