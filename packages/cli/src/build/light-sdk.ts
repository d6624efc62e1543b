import type { Plugin } from 'rolldown';
import { edited } from '../edit.js';

const SDK = String.raw`@modelcontextprotocol[\\/](core|server)[\\/]dist[\\/]`;

/** Takes out what the SDK sets up as it loads and a server never uses, which is a fifth of the time to start. */
export const lightSdk: Plugin = {
  name: 'light-sdk',

  // Tercet gives the SDK a validator, so its default need not be Ajv. This is its default on other runtimes.
  load: {
    filter: { id: new RegExp(String.raw`${SDK}shimsNode\.mjs$`) },
    handler: () => `
      export { CfWorkerJsonSchemaValidator as DefaultJsonSchemaValidator }
        from '@modelcontextprotocol/server/validators/cf-worker';
      export const process = globalThis.process;`,
  },

  // The bundler cannot tell that making a Zod schema does nothing else, so it would keep the unused ones.
  transform: {
    filter: { id: new RegExp(SDK) },
    handler(code) {
      const edits = this.parse(code)
        .body.flatMap((statement) => (statement.type === 'VariableDeclaration' ? statement.declarations : []))
        .flatMap(({ id, init }) => {
          if (id.type !== 'Identifier' || !id.name.endsWith('Schema') || init?.type !== 'CallExpression') return [];
          const { start, end } = init;
          return { start, end, text: `/* @__PURE__ */ (() => ${code.slice(start, end)})()` };
        });
      return { code: edited(code, edits), map: { mappings: '' } };
    },
  },
};
