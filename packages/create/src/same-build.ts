import { hash } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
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

/** Whether the file is still the tarball that npm installed. */
function isTarball(file: string, integrity: string | undefined): boolean {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
  return integrity === `sha512-${hash('sha512', readFileSync(file), 'base64')}`;
}

/** The dependency that gives a new project the build of Tercet that this program came with. */
export function sameBuild(project: string): string {
  if (OWN.name !== 'tercet') return `^${OWN.version}`;
  const vendored = `vendor/tercet-${OWN.version}.tgz`;
  const modules = dirname(OWN_FOLDER);
  if (basename(modules) === 'node_modules') {
    type Lock = { packages?: Record<string, { resolved?: string; integrity?: string }> };
    const { resolved: source, integrity } =
      readJson<Lock>(join(modules, '.package-lock.json'))?.packages?.['node_modules/tercet'] ?? {};
    // It ends in the commit.
    if (source?.startsWith('git+')) return source;
    const tarball = source?.startsWith('file:') && resolve(modules, '..', source.slice('file:'.length));
    if (tarball && isTarball(tarball, integrity)) {
      cpSync(tarball, join(project, vendored), { dereference: true });
      return `file:${vendored}`;
    }
    const asked = readJson<Manifest>(join(modules, '../package.json'))?.dependencies?.tercet;
    if (/^[\^~]?\d/.test(asked ?? '') && !tarball) return `^${OWN.version}`;
  }
  packInto(join(project, 'vendor'));
  return `file:${vendored}`;
}
