import { cpSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import installEngines from '../support/install-engines';
import { networkId, sshKey } from '../support/props';
import { Workspace } from '../support/workspace';
import { CONFTEST, cost, printGrowth, printHeading, printRow, ratio, sideBySide } from './measure';

/** A real plan of plain HCL that creates one site. Its VM is joined through its token. */
async function oneSitePlan(folder) {
  installEngines();
  mkdirSync(folder);
  cpSync(join(__dirname, '../engine/hcl/flat'), folder, { recursive: true });
  cpSync(join(__dirname, '../engine/hcl/providers.tf'), join(folder, 'providers.tf'));
  cpSync(join(__dirname, 'network.tf'), join(folder, 'network.tf'));
  const variables = [
    '-var=sites={xkeyx={disk=80}}',
    `-var=nic_id=${networkId('networkInterfaces/nic')}`,
    `-var=ssh_key=${sshKey()}`,
  ];
  const workspace = await new Workspace('tofu', folder).start();
  try {
    return (await workspace.plan(...variables)).json;
  } finally {
    await workspace.stop();
  }
}

function multiplied(plan, sites) {
  return JSON.stringify(plan, (_, value) => {
    const text =
      Array.isArray(value) &&
      JSON.stringify(value[0]?.address ?? value[0]?.resource ?? '').includes('xkeyx') &&
      JSON.stringify(value);
    if (!text) return value;
    return Array.from({ length: sites }, (_, at) => JSON.parse(text.replaceAll('xkeyx', `s${at}`))).flat();
  });
}

export async function benchCheck(folder, sizes) {
  const plan = await oneSitePlan(join(folder, 'hcl'));
  const [file, policy] = [join(folder, 'plan.json'), join(folder, 'policy.json')];
  writeFileSync(policy, JSON.stringify({ packs: { cos: {}, 'aks-arc': {}, ovh: {} } }));
  const check = [process.execPath, join(__dirname, '../../dist/cli/main.js'), 'check', file];
  const contenders = {
    ours: { command: check },
    withPolicy: { command: [...check, '--policy', policy] },
    conftest: { command: [CONFTEST, 'test', '--policy', join(__dirname, 'rules.rego'), file] },
    parse: { command: [process.execPath, '-e', 'JSON.parse(fs.readFileSync(process.argv[1], "utf8"))', file] },
  };

  printHeading(
    'Check: wall time and peak memory',
    'Sites',
    'Plan',
    'check',
    'conftest',
    'Ratio',
    'With a policy and all packs',
    'Against JSON.parse',
  );
  const results = new Map();
  for (const sites of sizes) {
    writeFileSync(file, multiplied(plan, sites));
    const { ours, withPolicy, conftest, parse } = sideBySide(contenders, sites > 1000 ? 3 : 7);
    results.set(sites, ours);
    const size = `${(statSync(file).size / 1e6).toFixed(0)} MB`;
    printRow(
      sites,
      size,
      cost(ours, 'wall'),
      cost(conftest, 'wall'),
      ratio(ours, conftest, 'wall'),
      ratio(withPolicy, conftest, 'wall'),
      ratio(ours, parse, 'wall'),
    );
  }
  printGrowth(results, 'wall');
}
