import { writeFile } from 'atomically';
import { outputPath } from '../output-path.js';
import { Misuse } from '../problem.js';
import { Project, shown } from '../project.js';
import { survey } from '../survey.js';
import { print, printJson } from '../terminal.js';
import { htmlOf } from './html.js';
import { type Role, reportOn } from './report.js';
import { textOf } from './text.js';

interface AuditOptions {
  readonly role?: readonly string[];
  readonly html?: string;
  readonly strict?: boolean;
  readonly json?: boolean;
}

const PAGE = { what: 'a page', name: /\.html?$/i, text: /^<!doctype html>/ };

function roleOf(setting: string): Role {
  const [, name, scopes] = /^\s*([^=]*[^=\s])\s*=(.*)$/s.exec(setting) ?? [];
  if (name === undefined) {
    throw new Misuse(`--role takes name=scope,scope, and "${setting}" is not that. With no scopes it is guest=`);
  }
  return { name, scopes: scopes!.split(/[\s,]+/).filter(Boolean) };
}

export async function audit(entry: string, options: AuditOptions): Promise<void> {
  const roles = options.role?.map(roleOf);
  const twice = roles?.find((role, index) => roles.findIndex(({ name }) => name === role.name) < index);
  if (twice) throw new Misuse(`--role ${twice.name} is given twice. List all its scopes in one.`);
  const page = options.html && outputPath('--html', options.html, PAGE);

  const report = reportOn(await survey(await Project.open(entry)), roles);
  if (options.json) printJson(report);
  else print(textOf(report));
  if (page) {
    await writeFile(page, htmlOf(report));
    console.error(`Wrote ${shown(page)}.`);
  }
  if (options.strict && report.findings.length > 0) process.exitCode = 1;
}
