export function jsonSchema(): typeof import('@cfworker/json-schema', { with: { 'resolution-mode': 'import' } });
export function transformerStorages(): { readonly defaultMetadataStorage: unknown }[];
