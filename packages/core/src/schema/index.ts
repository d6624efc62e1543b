export { type InputOptions, compileForm, compileInput, compileOutput } from './compile.js';
export { Describe } from './describe.js';
export { flattenRoot } from './flatten.js';
export { toPlain } from './plain.js';
