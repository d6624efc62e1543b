import type { Client, Connection, FieldDef } from 'pg';
import type { Statement } from './engine.js';

/** A row as PostgreSQL prints it. */
export type TextRow = (string | null)[];

export interface Description {
  /** Absent if the statement gives no rows. */
  fields?: FieldDef[];
  parameterTypes: number[];
}

export interface Fetched {
  readonly rows: TextRow[];
  more: boolean;
  /** Such as `UPDATE 3`. Absent if the statement was not read to its end. */
  tag?: string;
}

const ignore = (): void => {};

/** Sends messages of the extended protocol, which takes one statement only and can stop after some rows. */
function exchange(client: Client, send: (wire: Connection) => void, handlers: object): Promise<void> {
  return new Promise((resolve, reject) => {
    client.query({
      submit(wire: Connection) {
        wire.stream.cork();
        send(wire);
        wire.sync();
        wire.stream.uncork();
      },
      handleEmptyQuery: ignore,
      handlePortalSuspended: ignore,
      handleCopyData: ignore,
      handleCopyInResponse(wire: Connection & { sendCopyFail(reason: string): void }) {
        wire.sendCopyFail('there is no data to copy from');
        wire.sync();
      },
      handleError: reject,
      handleReadyForQuery: () => resolve(),
      ...handlers,
    });
  });
}

/** Parses a statement, and neither plans nor runs it. */
export async function describe(client: Client, text: string): Promise<Description> {
  const description: Description = { parameterTypes: [] };
  const onParameters = ({ dataTypeIDs }: { dataTypeIDs: number[] }): unknown =>
    (description.parameterTypes = dataTypeIDs);
  client.connection.on('parameterDescription', onParameters);
  await exchange(
    client,
    (wire) => {
      wire.parse({ name: '', text, types: [] }, true);
      wire.describe({ type: 'S' }, true);
    },
    { handleRowDescription: ({ fields }: Description) => (description.fields = fields) },
  ).finally(() => client.connection.off('parameterDescription', onParameters));
  return description;
}

/** Runs a statement, and keeps its first rows. */
export async function fetchRows(
  client: Client,
  text: string,
  values: TextRow,
  { maxRows, maxChars }: Statement,
  split: (row: TextRow) => TextRow = (row) => row,
): Promise<Fetched> {
  const fetched: Fetched = { rows: [], more: false };
  let size = 0;
  await exchange(
    client,
    (wire) => {
      wire.parse({ name: '', text, types: [] }, true);
      wire.bind({ values }, true);
      wire.execute({ rows: String(maxRows + 1) }, true);
    },
    {
      handleDataRow({ fields }: { fields: TextRow }) {
        fetched.more ||= fetched.rows.length === maxRows;
        // Printing and quoting make a value at most four times as long as it will be in the result.
        for (const value of fields) size += (value?.length ?? 0) / 4;
        fetched.more ||= size > maxChars;
        if (!fetched.more) fetched.rows.push(split(fields));
      },
      handleCommandComplete: ({ text: tag }: { text: string }) => (fetched.tag = tag),
    },
  );
  return fetched;
}
