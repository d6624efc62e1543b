import { join } from 'node:path';
import { writeFile } from 'atomically';
import { outputPath } from '../output-path.js';
import { Problem } from '../problem.js';
import { Project, shown, userPath } from '../project.js';
import { survey } from '../survey.js';
import { count, paint, plain, print, printJson } from '../terminal.js';
import { readText } from '../text-file.js';
import { type Change, changesBetween } from './changes.js';
import { FORMAT, SECTIONS, type Surface, surfaceOf } from './surface.js';

interface ContractOptions {
  readonly check?: boolean;
  readonly file?: string;
  readonly json?: boolean;
}

const CONTRACT = { what: 'a contract', name: /contract\.json$/i, text: /"contract":\s*\d/ };
const HEADINGS = [
  ['breaking', 'red', 'Breaking'],
  ['widened', 'red', 'Widened access'],
  ['compatible', 'green', 'Compatible'],
] as const;

function readContract(file: string): Surface {
  const text = readText(file);
  const fail = (reason: string): Problem => new Problem(`${shown(file)} ${reason}. Write it with: tercet contract`);
  if (text === undefined) throw fail('does not exist');
  let surface: Surface | null;
  try {
    surface = JSON.parse(text);
  } catch (error) {
    throw fail(`is not JSON (${(error as Error).message})`);
  }
  const isWhole = (section: object | undefined): boolean =>
    section instanceof Object && Object.values(section).every((item) => Array.isArray(item?.access));
  if (surface?.contract !== FORMAT || !SECTIONS.every((section) => isWhole(surface[section]))) {
    throw fail(`is not a contract of format ${FORMAT}`);
  }
  return surface;
}

function check(changes: readonly Change[], file: string, json?: boolean): void {
  const at = (level: Change['level']): Change[] => changes.filter((change) => change.level === level);
  const ok = at('compatible').length === changes.length;
  if (!ok) process.exitCode = 1;
  if (json) return printJson({ ok, breaking: at('breaking'), widened: at('widened'), compatible: at('compatible') });
  for (const [level, colour, heading] of HEADINGS.filter(([each]) => at(each).length > 0)) {
    const lines = at(level).map(({ subject, message }) => plain(`  ${subject}: ${message}`));
    print(`${paint(colour, heading)}\n${lines.join('\n')}\n`);
  }
  const verdict = `The server ${ok ? 'keeps' : 'does not keep'} ${shown(file)}.`;
  print(
    changes.length === 0 ? `${verdict} Nothing has changed.` : `${verdict} To accept the changes, run: tercet contract`,
  );
}

export async function contract(entry: string, options: ContractOptions): Promise<void> {
  const project = await Project.open(entry);
  const named = options.file && (options.check ? userPath(options.file) : outputPath('--file', options.file, CONTRACT));
  const file = named || join(project.root, 'tercet.contract.json');
  const agreed = options.check ? readContract(file) : undefined;
  const surveyed = await survey(project);
  const text = `${JSON.stringify(surfaceOf(surveyed), undefined, 2)}\n`;
  if (agreed) return check(changesBetween(agreed, JSON.parse(text)), file, options.json);

  await writeFile(file, text);
  const capabilities = surveyed.published.length;
  if (options.json) printJson({ file, capabilities });
  else print(`Wrote ${shown(file)}, with ${count(capabilities, 'capability', 'capabilities')}.`);
}
