import { mkdtempSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { NODE_22, testTool } from './needs.js';
import { start } from './processes.js';

const SUITE = testTool('@modelcontextprotocol/conformance/dist/index.js');

/** For `describeWith`. */
export const CONFORMANCE_NEEDS = { 'Node 22': NODE_22, 'the conformance suite': SUITE };

export const CONFORMANCE_TIMEOUT_MS = 240_000;

/**
 * What the suite runs for each revision: its scored scenarios, plus those on tasks, JSON Schema, headers and sessions.
 * An empty server passes many scenarios by skipping their checks, so the successes are counted too.
 */
const EXPECTED = {
  '2025-11-25': { scenarios: 30 + 3, successes: 80, skipped: [] },
  // The suite skips this check for every server.
  '2026-07-28': { scenarios: 37 + 13, successes: 196, skipped: ['tasks-status-notifications'] },
};

export type Revision = keyof typeof EXPECTED;

export const REVISIONS = Object.keys(EXPECTED) as Revision[];

interface Check {
  readonly scenario: string;
  readonly id: string;
  readonly status: string;
}

/** Runs the official suite against a running examples/everything, and expects no failure and no warning. */
export async function expectConformance(url: string, revision: Revision): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'tercet-conformance-'));
  try {
    const suite = start(NODE_22!, [SUITE!, 'server', '--url', url, '--requirements', revision, '-o', folder]);
    const code = await suite.exited;
    const scenarios = readdirSync(folder);
    const checks = scenarios.flatMap((scenario): Check[] =>
      JSON.parse(readFileSync(join(folder, scenario, 'checks.json'), 'utf8')).map((check: object) => ({
        scenario,
        ...check,
      })),
    );
    const having = (...statuses: string[]): Check[] => checks.filter(({ status }) => statuses.includes(status));

    expect(having('FAILURE', 'WARNING')).toEqual([]);
    expect(code === 0 ? '' : `Exit ${code}: ${suite.stdout}${suite.stderr}`).toBe('');
    expect({
      scenarios: scenarios.length,
      successes: having('SUCCESS').length,
      skipped: having('SKIPPED').map(({ id }) => id),
    }).toEqual(EXPECTED[revision]);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
