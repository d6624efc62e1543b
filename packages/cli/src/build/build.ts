import { outputPath } from '../output-path.js';
import { BUNDLE_START, Project, shown } from '../project.js';
import { print, printJson } from '../terminal.js';
import { writeBundle } from './bundle.js';

interface BuildOptions {
  readonly out?: string;
  readonly external?: readonly string[];
  readonly json?: boolean;
}

const BUNDLE = { what: 'JavaScript', name: /\.[cm]?js$/i, text: BUNDLE_START };

export async function build(entry: string, { out, external, json }: BuildOptions): Promise<void> {
  const project = await Project.open(entry);
  const built = await writeBundle(project, out ? outputPath('--out', out, BUNDLE) : project.bundle, external);
  if (json) return printJson(built);
  print(`Built ${shown(built.file)} (${Math.round(built.bytes / 1000)} kB).`);
  if (built.external.length > 0) print(`Left in node_modules: ${built.external.join(', ')}.`);
}
