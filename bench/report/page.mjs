import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format } from 'oxfmt';
import { root } from '../../scripts/setup.mjs';
import { chart } from './chart.mjs';
import { markdown } from './tables.mjs';

/** Puts each table into the region `<!-- bench:SECTION-TABLE -->` of the page, and draws the chart again. */
export async function writePage(results, folder = join(root, 'docs')) {
  const file = join(folder, 'performance.md');
  let page = readFileSync(file, 'utf8');
  for (const [section, tables] of Object.entries(results)) {
    for (const [table, rows] of Object.entries(tables)) {
      const marker = `<!-- bench:${section}-${table} -->`;
      const region = new RegExp(`${marker}.*?<!-- /bench -->`, 's');
      if (!region.test(page)) throw new Error(`${file} has no region ${marker}.`);
      page = page.replace(region, () => `${marker}\n\n${markdown(rows)}\n\n<!-- /bench -->`);
    }
  }
  writeFileSync(file, (await format(file, page)).code);
  if (results.http) writeFileSync(join(folder, 'performance.svg'), chart(results.http.requests));
  console.error(`Wrote ${file}`);
}
