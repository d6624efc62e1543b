import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import spawn from 'cross-spawn';
import { type Manifest, OWN, OWN_FOLDER, readJson } from './own-package.js';

/** Packs the running copy. A link to it would break when it moves, and in a container. */
function packInto(folder: string): void {
  const stage = mkdtempSync(join(tmpdir(), 'tercet-'));
  try {
    for (const path of [...OWN.files, 'LICENSE'])
      cpSync(join(OWN_FOLDER, path), join(stage, path), { recursive: true });
    // Its scripts would try to build it again.
    writeFileSync(join(stage, 'package.json'), JSON.stringify({ ...OWN, scripts: undefined }, undefined, 2));
    mkdirSync(folder, { recursive: true });
    const { status, stderr, error } = spawn.sync('npm', ['pack', '--pack-destination', folder], { cwd: stage });
    if (status !== 0) throw new Error(`npm pack failed: ${String(error ?? stderr)}`);
  } finally {
    rmSync(stage, { recursive: true });
  }
}

/** The dependency that gives a new project the build of Tercet that this program came with. */
export function sameBuild(project: string): string {
  if (OWN.name !== 'tercet') return `^${OWN.version}`;
  const modules = dirname(OWN_FOLDER);
  if (basename(modules) === 'node_modules') {
    type Lock = { packages?: Record<string, { resolved?: string }> };
    const source = readJson<Lock>(join(modules, '.package-lock.json'))?.packages?.['node_modules/tercet']?.resolved;
    // It ends in the commit.
    if (source?.startsWith('git+')) return source;
    const asked = readJson<Manifest>(join(modules, '../package.json'))?.dependencies?.tercet;
    if (/^[\^~]?\d/.test(asked ?? '') && !source?.startsWith('file:')) return `^${OWN.version}`;
  }
  packInto(join(project, 'vendor'));
  return `file:vendor/tercet-${OWN.version}.tgz`;
}
