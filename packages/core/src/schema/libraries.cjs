// Libraries that many servers never need. `require` in a CommonJS file is the one way to load a library on first use,
// synchronously, that bundlers can follow. So this file ships as it is, beside the core.
exports.jsonSchema = () => require('@cfworker/json-schema');
exports.classTransformer = () => require('class-transformer');

// Each build of class-transformer has a storage of its own. Node takes the first build, and a bundler may take any.
exports.transformerStorages = [
  () => require('class-transformer/cjs/storage.js'),
  () => require('class-transformer/esm5/storage.js'),
  () => require('class-transformer/esm2015/storage.js'),
];

// A project that links Tercet, rather than installing it, has a class-transformer of its own beside ours.
exports.loadedStorages = () =>
  Object.keys(require.cache ?? {})
    .filter((file) => /class-transformer[\\/]cjs[\\/]storage\.js$/.test(file))
    .map((file) => require.cache[file].exports.defaultMetadataStorage);
