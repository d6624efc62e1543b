// Libraries that many servers never need. `require` in a CommonJS file is the one way to load a library on first use,
// synchronously, that bundlers can follow. So this file ships as it is, beside the core.
exports.jsonSchema = () => require('@cfworker/json-schema');

// Each copy and each build of class-transformer has a storage of its own, and missing one would send what `@Exclude`
// hides. A project that links Tercet has a copy beside ours, and a bundler may take any build.
exports.transformerStorages = () => {
  const ours = require('class-transformer/cjs/storage.js');
  const loaded = Object.keys(require.cache ?? {})
    .filter((file) => /class-transformer[\\/]cjs[\\/]storage\.js$/.test(file))
    .map((file) => require.cache[file].exports);
  if (loaded.includes(ours)) return loaded;
  return [
    ...loaded,
    ours,
    require('class-transformer/esm5/storage.js'),
    require('class-transformer/esm2015/storage.js'),
  ];
};
