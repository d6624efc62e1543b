import { IsString } from 'class-validator';
import { Describe, type JsonSchema, Service, Tool } from 'tercet';

class Greeting {
  @Describe('Who to greet') @IsString() name!: string;
}

class Routed {
  @Describe('Clients copy this into a header, for gateways to route on', { 'x-mcp-header': 'Region' })
  @IsString()
  region!: string;
}

/** What a class cannot say goes in a raw JSON Schema, which is published as written and enforced. */
const CONTACT: JsonSchema = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  type: 'object',
  $defs: {
    address: {
      $anchor: 'addressDef',
      type: 'object',
      properties: { street: { type: 'string' }, city: { type: 'string' } },
    },
  },
  properties: {
    name: { type: 'string' },
    address: { $ref: '#/$defs/address' },
    contactMethod: { type: 'string', enum: ['phone', 'email'] },
    phone: { type: 'string' },
    email: { type: 'string' },
  },
  allOf: [{ anyOf: [{ required: ['phone'] }, { required: ['email'] }] }],
  if: { properties: { contactMethod: { const: 'phone' } }, required: ['contactMethod'] },
  // oxlint-disable-next-line unicorn/no-thenable -- JSON Schema's keyword
  then: { required: ['phone'] },
  else: { required: ['email'] },
  additionalProperties: false,
};

/** The ways to declare a tool's input. */
@Service()
export class Inputs {
  @Tool('Greet someone', { readOnly: true })
  greet({ name }: Greeting): string {
    return `Hello, ${name}!`;
  }

  @Tool('Echo an argument that also travels as a header', { readOnly: true })
  testCustomHeaders({ region }: Routed): string {
    return `Region: ${region}`;
  }

  @Tool('Tool with JSON Schema 2020-12 features', { name: 'json_schema_2020_12_tool', input: CONTACT, readOnly: true })
  echoContact(contact: object): object {
    return contact;
  }
}
