export type { Operation } from './operations.js';
export { type OpenApiOptions, OpenApiProvider } from './provider.js';
