import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { check } from '../../lib';
import { cli } from '../support/cli';
import { describeWithEngine } from '../support/engine-suite';
import { brief } from '../support/plans';
import { networkId, OLD_BUILD, sshKey } from '../support/props';
import { tempFile } from '../support/temp';

function hcl(workspace, shape) {
  cpSync(join(__dirname, 'hcl', shape), workspace.folder, { recursive: true });
  cpSync(join(__dirname, 'hcl', 'providers.tf'), join(workspace.folder, 'providers.tf'));
  return (sites, more = {}) => {
    const variables = { sites, nic_id: networkId('networkInterfaces/nic'), ssh_key: sshKey(), ...more };
    writeFileSync(join(workspace.folder, 'terraform.tfvars.json'), JSON.stringify(variables));
    return workspace;
  };
}

const errors = (json) => brief(check(json)).filter((line) => line.startsWith('error'));

for (const engine of ['tofu', 'terraform']) {
  describeWithEngine(engine, 'sibling modules with one shared token', (workspace) => {
    const given = hcl(workspace, 'modules');
    const sites = { east: {}, west: { software: OLD_BUILD }, loose: { software: '' } };

    test('exits 2 and names the site whose failing pair meets an unset disk', async () => {
      const { json } = await given(sites).plan();
      const { code, stdout } = await cli(['check', tempFile(json)]);
      expect(code).toBe(2);
      expect(stdout).toMatch(/site-east\n {2}error ce\/known-failure/);
      expect(errors(json)).toEqual([
        'error ce/unpinned site-loose',
        'error ce/known-failure site-east',
        ...['east', 'loose', 'west'].map((name) => `error ce/disk-headroom site-${name}`),
      ]);
    });

    test('does not guess from instance keys, but follows a reference to the site module', async () => {
      const found = brief(
        check((await given({ east: {}, west: {} }, { list_nodes: false, name_site: true }).plan()).json),
      );
      expect(found.filter((line) => /unlinked|unknown-value|known-failure/.test(line))).toEqual([
        'error ce/unknown-value site-east',
        'error ce/unknown-value site-west',
        'warning ce/unlinked-node module.node["east"].azurerm_linux_virtual_machine.this[0]',
        'warning ce/unlinked-node module.node["west"].azurerm_linux_virtual_machine.this[0]',
      ]);
    });

    test('names the cause for a binary plan, a streamed plan and an empty state', async () => {
      const refusal = async (path) => (await cli(['check', path])).stderr;
      expect(await refusal(join(workspace.folder, 'tfplan'))).toContain('is a binary plan');
      expect(await refusal(tempFile((await workspace.must('plan', '-json')).stdout))).toContain(
        '"terraform plan -json" streams',
      );
      expect(await refusal(tempFile(await workspace.state()))).toContain('is an empty state');
    });
  });
}

describeWithEngine('tofu', 'a flat for_each with a JWT for each site', (workspace) => {
  const given = hcl(workspace, 'flat');
  const deployed = { east: { disk: 80 }, north: { disk: 100 }, west: {} };
  const checkEdit = async (sites, ...args) => check((await given({ ...deployed, ...sites }).plan(...args)).json);
  const without = (report, subject) => brief(report).filter((line) => !line.endsWith(subject));

  test('joins each VM through the token under its own key', async () => {
    expect(brief(await checkEdit({}))).toEqual([
      'error ce/known-failure site-west',
      'error ce/disk-headroom site-west',
      'warning ce/vendor-minimum site-west',
    ]);
  });

  test('only warns once the site exists, in state and in a plan alike', async () => {
    await workspace.apply();
    const warnings = ['known-failure', 'disk-headroom', 'vendor-minimum'].map((rule) => `warning ce/${rule} site-west`);
    expect(brief(check(await workspace.state()))).toEqual(warnings);
    expect(brief(await checkEdit({}))).toEqual(warnings);
  });

  test('reports the pin change that the engine plans and the server refuses', async () => {
    const report = await checkEdit({ east: { disk: 80, software: OLD_BUILD }, north: { disk: 100, note: 'new' } });
    expect(without(report, 'site-west')).toEqual([
      'error ce/pin-change site-east',
      'warning ce/site-update site-north',
    ]);
    expect((await workspace.tryApply('-target=volterra_securemesh_site_v2.this["east"]')).output).toContain(
      'replace not allowed',
    );
  });

  test('reports a shrink, downtime and too many sites at once', async () => {
    const report = await checkEdit({ east: { disk: 90 }, north: { disk: 80, size: 'Standard_D16_v4' } });
    expect(without(report, 'site-west')).toEqual([
      'error ce/disk-shrink site-north',
      'warning ce/downtime site-east',
      'warning ce/downtime site-north',
      'error ce/mass-disruption plan',
    ]);
  });

  test('reports a removed site, and prints no token in any format', async () => {
    const { json } = await given({ north: deployed.north, west: {} }).plan();
    expect(check(json).changes).toMatchObject([{ site: 'site-east', change: 'delete' }]);
    expect(JSON.stringify(json)).toContain('secret.token');
    for (const format of ['text', 'json', 'markdown', 'junit', 'sarif']) {
      const { stdout } = await cli(['check', tempFile(json), '--format', format]);
      expect(stdout).toContain('ce/rebuild');
      expect(stdout).not.toContain('secret.token');
    }
  });

  test('reports a VM that was lost and would be recreated under its old site', async () => {
    workspace.azure.lose('vm-east');
    expect(without(await checkEdit({}), 'site-west')).toEqual(['error ce/stale-registration site-east']);
    await workspace.apply('-refresh-only');
    expect(without(await checkEdit({}), 'site-west')).toEqual(['error ce/stale-registration site-east']);
  });
});
