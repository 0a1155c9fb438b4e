// Three shapes of HCL, from their first apply through adoption to a rebuild.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { CeFleet, check, DEFAULT_IMAGE } from '../../lib';
import { cli } from '../support/cli';
import { describeWithEngine } from '../support/engine-suite';
import { findEngine } from '../support/install-engines';
import { brief } from '../support/plans';
import { NEW_BUILD, NEW_OS, OLD_BUILD, sshKey, subnetId } from '../support/props';
import { refusalOf, synthesized } from '../support/stacks';
import { tempFile, tempFolder } from '../support/temp';

const SOLO = 'solo-x7k2';
const SITES = ['branch-a', 'branch-b', SOLO, 'trio'];
const errorsIn = (json) => brief(check(json)).filter((line) => line.startsWith('error'));

// Each engine takes one of the two routes.
for (const [engine, route] of [
  ['tofu', 'two states'],
  ['terraform', 'one state'],
]) {
  describeWithEngine(engine, `adoption with ${route}`, (workspace) => {
    const [out, at] = [join(tempFolder(), 'out'), (name) => join(workspace.folder, name)];
    const script = (name, ...files) =>
      execFileSync('sh', [join(out, name), ...files], {
        cwd: workspace.folder,
        env: { PATH: process.env.PATH, CHECKPOINT_DISABLE: '1', TF: findEngine(engine) },
      });
    let sites;
    const stackOf = (edits = {}) =>
      synthesized(
        (stack) =>
          new CeFleet(stack, 'fleet', {
            sites: Object.fromEntries(SITES.map((name) => [name, { ...sites[name], ...edits[name] }])),
          }),
      );
    const edit = (edits?) => workspace.use(stackOf(edits));

    test('reads props and moves from state, and prints no secret', async () => {
      cpSync(join(__dirname, 'hcl/running'), workspace.folder, { recursive: true });
      writeFileSync(at('terraform.tfvars.json'), JSON.stringify({ subnet: subnetId('old'), ssh_key: sshKey() }));
      await workspace.apply();
      const policy = tempFile({ sites: { 'solo-*': { softwareVersion: NEW_BUILD, osVersion: NEW_OS } } });
      const args = ['adopt', tempFile(await workspace.state()), '--policy', policy];
      const [text, json] = [await cli(args), await cli([...args, '--out', out, '--format', 'json'])];
      expect([text.code, json.code, text.stderr]).toEqual([0, 0, '']);
      expect(text.stdout + json.stdout).not.toMatch(/secret\.token|Pa55word/);
      expect(JSON.parse(json.stdout).left).toEqual([
        { address: 'azurerm_network_security_group.shared', refersTo: [], inUse: true },
        { address: 'volterra_token.shared', refersTo: [], inUse: true },
      ]);
      ({ sites } = parse(readFileSync(join(out, 'sites.yaml'), 'utf8')));
      expect(sites).toEqual(JSON.parse(json.stdout).sites);

      for (const file of ['solo.tf', 'trio.tf', 'branches.tf', 'providers.tf']) rmSync(at(file));
      if (route === 'one state') return cpSync(join(out, 'moved.tf'), at('moved.tf'));
      for (const file of ['stays.tf', 'terraform.tfvars.json']) rmSync(at(file));
      renameSync(at('terraform.tfstate'), at('old.tfstate'));
      script('move-state.sh', 'old.tfstate', 'terraform.tfstate');
    });

    test('check stops a plan in which a move was skipped', async () => {
      const undo = workspace.checkpoint();
      if (route === 'one state') {
        const blocks = readFileSync(at('moved.tf'), 'utf8').split('\n\n');
        writeFileSync(
          at('moved.tf'),
          blocks
            .filter((block) => !/ce_trio\n|approval\.ce_branch-a|association\.ce_solo-x7k2-0_inside/.test(block))
            .join('\n'),
        );
      } else {
        await workspace.must(
          'state rm',
          'volterra_token.ce_trio-0',
          'azurerm_linux_virtual_machine.ce_branch-a-0',
          `azurerm_public_ip.ce_${SOLO}-0`,
        );
      }
      await edit().must('init');
      const stopped = errorsIn((await workspace.plan()).json).filter((line) => line.includes('ce/adoption'));
      expect(stopped.sort()).toEqual(['branch-a', SOLO, 'trio'].map((name) => `error ce/adoption ${name}`));
      if (route === 'one state') cpSync(join(out, 'moved.tf'), at('moved.tf'));
      undo();
    });

    test('the first plan makes records and tags VMs, and the second is empty', async () => {
      const { changes, json, output } = await edit().plan();
      const kinds = Object.entries(changes).map(([address, action]) => `${action} ${address.split('.')[0]}`);
      expect(new Set(kinds)).toEqual(new Set(['create terraform_data', 'update azurerm_linux_virtual_machine']));
      expect(output).not.toContain('Warning');
      expect(errorsIn(json)).toEqual([]);
      expect(check(json).changes.map(({ change }) => change)).toEqual(SITES.map(() => 'adopted'));
      expect(brief(check(json))).toEqual(
        expect.arrayContaining([
          'warning ce/known-failure branch-a',
          `warning ce/floating-image ${SOLO}`,
          `warning ce/not-carried ${SOLO}`,
        ]),
      );
      await workspace.apply('tfplan');
      expect(workspace.log.filter((entry) => !entry.startsWith('PATCH virtualmachines'))).toEqual([]);
      expect(workspace.azure.find('virtualMachines', 'VM-Solo').tags).toMatchObject({
        owner: 'net ${x}',
        'f5xc-ce-site': SOLO,
      });
      expect((await workspace.plan()).changes).toEqual({});
    });

    test('every guard holds', async () => {
      const errors = await edit({
        trio: { adopted: undefined },
        'branch-a': { softwareVersion: OLD_BUILD },

        [SOLO]: { sshPublicKey: sshKey(2) },
      }).refusedPlan();
      for (const words of ['trio: adopted cannot', 'branch-a is pinned', `${SOLO}: sshPublicKey cannot`])
        expect(errors).toContain(words);
    });

    test('disk, size and tags change in place', async () => {
      Object.assign(sites[SOLO], { diskSizeGb: 80, vmSize: 'Standard_D16_v4', tags: { cost: 'edge' } });
      await edit().apply();
      expect(workspace.log.filter((entry) => /^(DELETE|create|update|delete|PUT virtual)/.test(entry))).toEqual([]);
      expect(workspace.azure.find('disks', 'solo-disk').properties.diskSizeGB).toBe(80);
      expect(workspace.azure.find('publicIPAddresses', 'pip-solo').tags).toEqual({ kept: 'always', cost: 'edge' });
      expect(workspace.azure.find('virtualMachines', 'VM-Solo').tags).not.toHaveProperty('owner');
      expect(await edit({ [SOLO]: { diskSizeGb: 79 } }).refusedPlan()).toContain('cannot shrink from 80');
    });

    test('a new generation meets the full rules, builds the standard form, and keeps address, groups and subnets', async () => {
      const generation = 2;
      expect(refusalOf(() => stackOf({ [SOLO]: { generation }, 'branch-a': { generation } }))).toMatch(
        /ce\/known-failure.*sshPublicKey is missing.*"latest"/s,
      );
      const edits = {
        [SOLO]: { generation, image: DEFAULT_IMAGE, sshPublicKey: sshKey() },
        'branch-a': { generation, diskSizeGb: 80 },
        trio: { generation },
      };
      const { json } = await edit(edits).plan();
      expect(
        check(json).findings.find(({ rule, subject }) => rule === 'ce/not-carried' && subject === SOLO).message,
      ).toContain('managed identity');
      await workspace.apply('tfplan');
      expect(workspace.log.filter((entry) => /publicip|securitygroups|branch-b/.test(entry))).toEqual([]);
      const nic = (name) => workspace.azure.find('networkInterfaces', name).properties;
      expect(nic(`${SOLO}-0-outside`).ipConfigurations[0].properties.publicIPAddress.id).toMatch(/pip-solo$/);
      expect(nic(`${SOLO}-0-inside`).networkSecurityGroup.id).toMatch(/shared$/);
      expect(nic('trio-2-outside').ipConfigurations[0].properties).toMatchObject({
        privateIPAddress: '10.0.2.4',
        subnet: { id: subnetId('old-zone2') },
      });
      expect(workspace.volterra.sites.get(SOLO)).toMatchObject({
        description: 'Costs ${a} lot',
        labels: { tier: 'gold' },
        tunnel_type: 'SITE_TO_SITE_TUNNEL_SSL',
      });
      expect(workspace.volterra.nodeLists.get('trio')).toEqual(['trio-0', 'trio-1', 'trio-2']);
      const after = await workspace.plan();
      expect(after.changes).toEqual({});
      expect(brief(check(after.json)).filter((line) => !line.endsWith('branch-b'))).toEqual([]);
      expect(await edit({ ...edits, trio: {} }).refusedPlan()).toContain('trio has been rebuilt since it was adopted');
    });

    if (route === 'two states') {
      test('the way back restores the old addresses', () => {
        const addresses = (file) =>
          JSON.parse(readFileSync(at(file), 'utf8'))
            .resources.flatMap(({ module, type, name, instances }) =>
              instances.map(({ index_key }) => [module, type, name, index_key].join()),
            )
            .sort();
        const backup = readdirSync(workspace.folder).find((name) => /^old\.tfstate.*backup$/.test(name));
        script('undo/move-state.sh', 'terraform.tfstate', 'old.tfstate');
        expect(addresses('old.tfstate')).toEqual(addresses(backup));
      });
    }
  });
}
