import { type Role, attendee, organizer } from './roles.js';
import server from './server.js';

/** A token from the environment is someone's secret, so only its variable is shown. */
function shown({ token, variable }: Role): string {
  return variable ? `$${variable}` : token;
}

async function describe(role: Role): Promise<string> {
  const published = await server.published({ id: role.id, scopes: role.scopes });
  const lines = ['tool', 'resource', 'prompt'].map((kind) => {
    const names = published
      .filter(({ capability }) => capability.kind === kind)
      .map(({ capability }) => capability.uri ?? capability.name);
    return `  ${`${kind}s`.padEnd(10)} ${names.join(', ')}`;
  });
  return [role.id, `  ${'token'.padEnd(10)} ${shown(role)}`, ...lines].join('\n');
}

function curl(url: string, role: Role): string {
  const version = '2026-07-28';
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': version,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const body = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'list_events', _meta } };
  const headers = [
    `Authorization: Bearer ${shown(role)}`,
    'Content-Type: application/json',
    'Accept: application/json, text/event-stream',
    `MCP-Protocol-Version: ${version}`,
    `Mcp-Method: ${body.method}`,
    `Mcp-Name: ${body.params.name}`,
  ];
  return `curl -s ${url} ${headers.map((header) => `-H "${header}"`).join(' ')} -d '${JSON.stringify(body)}'`;
}

const { url } = await server.run();
if (url) {
  const role = [organizer, attendee].find(({ variable }) => !variable) ?? organizer;
  const where = role.variable ? `, in a shell where ${role.variable} is set` : '';
  console.log(
    [
      `The meetup is at ${url}`,
      await describe(organizer),
      await describe(attendee),
      `Try it${where}:\n${curl(url, role)}\n`,
    ].join('\n\n'),
  );
}
