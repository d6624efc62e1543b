// Bundles each folder of packages/ into dist/<folder>.js, with its declarations in dist/types.
// `node scripts/build.mjs core sql` builds only those folders.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';

const root = fileURLToPath(new URL('..', import.meta.url));
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
// Anything else that a package imports is a devDependency, and is bundled into that package alone.
const installed = ['tercet', ...Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })];
const entry = (folder) => join(root, 'packages', folder, 'src/index.ts');
const chosen = process.argv.slice(2);
const folders = chosen.length > 0 ? chosen : readdirSync(join(root, 'packages'));

for (const folder of folders.filter((name) => existsSync(entry(name)))) {
  rmSync(join(root, 'dist', folder), { recursive: true, force: true });
  await build({
    cwd: root,
    input: { [folder]: entry(folder) },
    platform: 'node',
    external: (id) => installed.some((name) => id === name || id.startsWith(`${name}/`)),
    output: { dir: join(root, 'dist'), chunkFileNames: `${folder}/[name].js` },
  });
}
execFileSync(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), '-p', 'tsconfig.build.json'], {
  cwd: root,
  stdio: 'inherit',
});
