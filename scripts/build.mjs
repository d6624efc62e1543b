// Bundles each folder of packages/ into dist/<folder>.js, with its declarations in dist/types.
// `node scripts/build.mjs core sql` builds only those folders.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';

const root = fileURLToPath(new URL('..', import.meta.url));
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
// Anything else that a package imports is a devDependency, and is bundled into that package alone.
const installed = ['tercet', ...Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })];
const entry = (folder) => join(root, 'packages', folder, 'src/index.ts');
const chosen = process.argv.slice(2);
const folders = chosen.length > 0 ? chosen : readdirSync(join(root, 'packages'));

/** The licences of the libraries that went into a bundle, which have to travel with it. */
function writeLicenses(folder, modules) {
  const libraries = new Set(modules.flatMap((id) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? []));
  const notices = [...libraries]
    .toSorted((a, b) => a.localeCompare(b))
    .map((library) => {
      const { name, version, license } = JSON.parse(readFileSync(join(library, 'package.json'), 'utf8'));
      const file = readdirSync(library).find((each) => /^licen[cs]e/i.test(each));
      return `${name} ${version} (${license})\n\n${file ? readFileSync(join(library, file), 'utf8') : ''}`;
    });
  if (notices.length === 0) return;
  mkdirSync(join(root, 'dist/licenses'), { recursive: true });
  writeFileSync(join(root, 'dist/licenses', `${folder}.txt`), notices.join('\n\n'));
}

/** Bundling a `.cjs` file of ours would turn its lazy `require` calls into ones that a user's bundler cannot follow. */
const shipCommonJs = {
  name: 'ship-commonjs',
  resolveId(id, importer) {
    if (!id.endsWith('.cjs') || importer.includes('node_modules', root.length)) return null;
    mkdirSync(join(root, 'dist'), { recursive: true });
    copyFileSync(join(dirname(importer), id), join(root, 'dist', basename(id)));
    return { id: `./${basename(id)}`, external: 'absolute' };
  },
};

for (const folder of folders.filter((name) => existsSync(entry(name)))) {
  rmSync(join(root, 'dist', folder), { recursive: true, force: true });
  const { output } = await build({
    cwd: root,
    input: { [folder]: entry(folder) },
    platform: 'node',
    plugins: [shipCommonJs],
    makeAbsoluteExternalsRelative: false,
    external: (id) => installed.some((name) => id === name || id.startsWith(`${name}/`)),
    output: { dir: join(root, 'dist'), chunkFileNames: `${folder}/[name].js` },
  });
  writeLicenses(
    folder,
    output.flatMap((chunk) => chunk.moduleIds ?? []),
  );
}
execFileSync(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), '-p', 'tsconfig.build.json'], {
  cwd: root,
  stdio: 'inherit',
});
