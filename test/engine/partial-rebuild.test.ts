// After any partial apply, the next plan finishes the rebuild or is stopped.
import { check, VOLTERRA_NODE_IMAGE } from '../../lib';
import { describeWithEngine } from '../support/engine-suite';
import { brief } from '../support/plans';
import { NEW_BUILD, OLD_BUILD } from '../support/props';
import { addSite, synthesized } from '../support/stacks';

const VM = 'azurerm_linux_virtual_machine';
const errorsIn = ({ json }) => brief(check(json)).filter((line) => line.startsWith('error'));

for (const engine of ['tofu', 'terraform']) {
  describeWithEngine(engine, 'a rebuild that is cut short', (workspace) => {
    const deployed = {
      ha: { nodeCount: 3, image: VOLTERRA_NODE_IMAGE, generation: 1 },
      east: { softwareVersion: OLD_BUILD, onVersionChange: 'upgrade', generation: 1 },
    };
    const stackOf = (edits = {}) =>
      synthesized((stack) => {
        for (const [name, props] of Object.entries(deployed)) addSite(stack, { name, ...props, ...edits[name] });
      });
    const edit = (edits?) => workspace.use(stackOf(edits));

    test('lets a first apply go on that died before its VM', async () => {
      workspace.azure.refusedVms.add('east-0').add('ha-1');
      expect((await edit().tryApply()).ok).toBe(false);
      workspace.azure.refusedVms.clear();
      expect(errorsIn(await workspace.plan())).toEqual([]);
      await workspace.apply('tfplan');
      expect(Object.fromEntries(workspace.volterra.nodeLists)).toEqual({
        east: ['east-0'],
        ha: ['ha-0', 'ha-1', 'ha-2'],
      });
    });

    test('reports create_before_destroy that was added behind synth', async () => {
      const json = stackOf({ east: { generation: 2 } });
      json.resource[VM]['ce_east-0'].lifecycle.create_before_destroy = true;
      expect(errorsIn(await workspace.use(json).plan())).toEqual(['error ce/unsafe-lifecycle east']);
    });

    test('finishes one that was targeted at the first VM', async () => {
      deployed.ha.generation = 2;
      expect(errorsIn(await edit().plan(`-target=${VM}.ce_ha-0`))).toEqual(['error ce/half-rebuilt ha']);
      await workspace.apply('tfplan');
      const next = await workspace.plan();
      expect(errorsIn(next)).toEqual([]);
      expect(next.changes).not.toHaveProperty([`${VM}.ce_ha-0`]);
      await workspace.apply('tfplan');
      for (const index of [0, 1, 2]) expect(workspace.azure.bootData.get(`ha-${index}`)).toContain(`of-ha-g2-${index}`);
      expect(workspace.log.filter((entry) => entry.startsWith('create approval'))).toHaveLength(3);
      expect(workspace.volterra.nodeLists.get('ha')).toEqual(['ha-0', 'ha-1', 'ha-2']);
      expect((await workspace.plan()).changes).toEqual({});
    });

    test.each(['azurerm_public_ip.ce_east-0', 'volterra_token.ce_east-0'])(
      'finishes or stops one that was targeted at %s',
      async (target) => {
        const undo = workspace.checkpoint();
        await edit({ east: { generation: 2 } }).apply(`-target=${target}`);
        // The engines differ in how much they take along with a target.
        const { ok, output } = await workspace.run('plan');
        const finishes =
          /site_v2.ce_east will be replaced/.test(output) && /machine.ce_east-0 (will|must) be replaced/.test(output);
        expect(ok ? finishes : output.includes('Site east is half rebuilt: east-0 was made for an earlier')).toBe(true);
        expect((await edit({ east: { generation: 3 } }).plan()).changes).toHaveProperty(
          [`${VM}.ce_east-0`],
          'delete,create',
        );
        undo();
      },
    );

    test('reports a lost site over a kept VM, and stops every plan once it has been made again', async () => {
      const undo = workspace.checkpoint();
      workspace.volterra.sites.delete('east');
      expect(errorsIn(await edit().plan())).toEqual(['error ce/half-rebuilt east']);
      expect((await workspace.tryApply('tfplan')).output).toContain('Site east is half rebuilt');
      expect(await workspace.refusedPlan()).toContain('Site east is half rebuilt');
      undo();
    });

    test('reports a lost VM that state has forgotten, judged on the pins of its site', async () => {
      const undo = workspace.checkpoint();
      workspace.azure.lose('east-0');
      workspace.volterra.nodeLists.set('east', []);
      await edit().apply('-refresh-only');
      const { json } = await edit({ east: { softwareVersion: NEW_BUILD } }).plan();
      const observations: any = [
        {
          softwareVersion: OLD_BUILD,
          osVersion: '9.2026.14',
          diskSizeGb: 80,
          result: 'fails',
          date: '2026-12-01',
          source: 'test',
        },
      ];
      expect(errorsIn({ json })).toEqual(['error ce/stale-registration east']);
      expect(brief(check(json, { policy: { observations } }))).toContain('error ce/known-failure east');
      undo();
    });

    test('reports the VM that a revert would make under the site that F5 refused to delete', async () => {
      workspace.volterra.referred.add('east');
      expect((await edit({ east: { generation: 2 } }).tryApply()).output).toContain('refers to the site');
      workspace.volterra.nodeLists.set('east', []);
      expect(errorsIn(await edit().plan())).toEqual(['error ce/stale-registration east']);
    });
  });
}
