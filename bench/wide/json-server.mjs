import { once } from 'node:events';
import { createServer } from 'node:http';
import { HOST } from '../load/subject.mjs';

/** A stand-in for an outside service, in this process. `answer(path)` gives the JSON of each response. */
export async function jsonServer(answer) {
  const server = createServer(({ url }, response) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify(answer(url))),
  );
  await once(server.listen(0, HOST).unref(), 'listening');
  return `http://${HOST}:${server.address().port}`;
}
