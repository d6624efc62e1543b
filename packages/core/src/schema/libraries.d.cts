export function jsonSchema(): typeof import('@cfworker/json-schema', { with: { 'resolution-mode': 'import' } });
export function classTransformer(): typeof import('class-transformer');
export const transformerStorages: readonly (() => { readonly defaultMetadataStorage: unknown })[];
export function loadedStorages(): unknown[];
