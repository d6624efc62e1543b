import { writeFile } from 'atomically';
import { Misuse } from '../problem.js';
import { Project, shown, userPath } from '../project.js';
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

  const report = reportOn(await survey(await Project.open(entry)), roles);
  if (options.json) printJson(report);
  else print(textOf(report));
  if (options.html) {
    const file = userPath(options.html);
    await writeFile(file, htmlOf(report));
    console.error(`Wrote ${shown(file)}.`);
  }
  if (options.strict && report.findings.length > 0) process.exitCode = 1;
}
