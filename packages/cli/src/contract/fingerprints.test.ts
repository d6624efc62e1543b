import { expect, test } from '@jest/globals';
import { project, serverSource } from '../project.fixture.js';

/** Each program gives `rule`, which lets in the caller WHO. */
const PROGRAMS = {
  destructured: "const { id } = { id: 'WHO' }; const rule = (c) => c.id === id;",
  static:
    "class P { static id = 'WHO'; static ok(c) { return c.id === this.id; } static other = 'ELSE'; } const rule = (c) => P.ok(c);",
  instance: "class Q { ok(c) { return c.id === 'WHO'; } } const q = new Q(); const rule = (c) => q.ok(c);",
  inherited:
    "class A { id = 'WHO'; other = 'ELSE'; } class B extends A { rule = (c) => c.id === this.id; } const { rule } = new B();",
  overridden:
    "class C { id = ''; rule = (c) => this.id === c.id; } class D extends C { id = 'WHO'; } const { rule } = new D();",
  assigned:
    "class E { id; constructor() { this.id = 'WHO'; } rule = (c) => c.id == this.id; } const { rule } = new E();",
  decorated:
    "@((_) => {}) class F { static ID = 'WHO'; static ok(c) { return c.id === F.ID; } other = 'ELSE'; } const rule = (c) => F.ok(c);",
  added: "const ids = new Set(); ids.add('WHO'); console.log('ELSE'); const rule = (c) => ids.has(c.id);",
  local: "function make() { const own = 'WHO'; return (c) => c.id === own; } const rule = make();",
  mapped: "const [rule] = ['WHO'].map((each) => (c) => c.id === each);",
  looped: "let rule; for (const item of ['WHO']) rule = (c) => c.id === item;",
};

test('a rule changes with all that it names, and with nothing else', async () => {
  const names = Object.keys(PROGRAMS);
  const { write, tercet } = project({
    'src/server.ts': serverSource(names.map((name) => `${name}_`).join(), {
      head: names.map((name) => `import ${name}_ from './${name}.js';`).join('\n'),
    }),
  });
  const save = (from: string, to: string) => {
    for (const [name, program] of Object.entries(PROGRAMS)) {
      const made = `export default tool({ name: '${name}', description: 'A sample', allow: rule, run() {} });`;
      write(`src/${name}.ts`, `import { tool } from 'tercet'; ${program.replace(from, to)} ${made}`);
    }
  };
  const widened = async () =>
    JSON.parse((await tercet('contract', '--check', '--json')).stdout).widened.map(({ subject }) => subject);
  save('', '');
  await tercet('contract');
  save('ELSE', 'other');
  expect(await widened()).toEqual([]);
  save('WHO', 'other');
  expect(await widened()).toEqual(names.toSorted().map((name) => `tool ${name}`));
});
