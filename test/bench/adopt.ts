import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { state } from '../support/plans';
import { runningSite } from '../support/running';
import { cost, printHeading, printRow, ratio, sideBySide } from './measure';

/** The cost of `adopt` beside that of `check`, on one state of plain-HCL sites. */
export function benchAdopt(folder, sizes) {
  const file = join(folder, 'state.json');
  const command = (...args) => ({
    command: [process.execPath, join(__dirname, '../../dist/cli/main.js'), ...args, file, '--format', 'json'],
  });
  printHeading('Adopt: wall time and peak memory', 'Sites', 'adopt', 'check', 'Ratio');
  for (const sites of sizes) {
    writeFileSync(file, JSON.stringify(state(Array.from({ length: sites }, (_, at) => runningSite(`s${at}`)).flat())));
    const { adopt, check } = sideBySide({ adopt: command('adopt'), check: command('check') }, 7);
    printRow(sites, cost(adopt, 'wall'), cost(check, 'wall'), ratio(adopt, check, 'wall'));
  }
}
