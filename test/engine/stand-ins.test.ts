// A stand-in that accepts anything would let every other test pass.
import { Tenant, TOKEN } from '../stand-ins/tenant';
import { describeWithEngine } from '../support/engine-suite';

describeWithEngine('tofu', 'the volterra stand-in', (workspace) => {
  const terraform = { required_providers: { volterra: { source: 'volterraedge/volterra' } } };
  const bgp = { own: { name: 'own', where: { site: { ref: { name: 'east' } } } } };
  const apply = async (sites) =>
    (await workspace.use({ terraform, resource: { volterra_securemesh_site_v2: sites, volterra_bgp: bgp } }).tryApply())
      .output;

  test('refuses two members of a choice, and a name that is taken', async () => {
    expect(await apply({ a: { name: 'east' }, b: { name: 'west', enable_ha: true, disable_ha: true } })).toContain(
      'only one of disable_ha and enable_ha',
    );
    expect(await apply({ a: { name: 'east' }, b: { name: 'east' } })).toContain('already exists');
  });

  test('erases the node list on an update', async () => {
    workspace.volterra.nodeLists.set('east', ['east-0']);
    await apply({ a: { name: 'east', description: 'edited' } });
    expect(workspace.volterra.nodeLists.get('east')).toEqual([]);
  });

  test('keeps a site that another object names', async () => {
    expect(await apply(undefined)).toContain('a BGP object refers to the site');
  });
});

test.each([
  ['GET', '/api/maurice/upgradable_sw_versions', 200],
  ['GET', '/api/maurice/upgradable_versions', 404],
  ['GET', '/api/maurice/namespaces/system/sites/west/pre_upgrade_check', 404],
  ['GET', '/api/config/namespaces/system/sites/east/upgrade_sw', 404],
  ['POST', '/api/config/namespaces/system/sites/east', 404],
  ['POST', '/api/operate/namespaces/system/sites/east/upgrade_sw', 404],
])('the tenant stand-in answers %s %s with %i', async (method, path, status) => {
  const tenant = await new Tenant().start();
  tenant.add('east', 'crt-20250613-3382', '9.2024.6');
  const response = await fetch(tenant.url + path, { method, headers: { authorization: `APIToken ${TOKEN}` } });
  await tenant.stop();
  expect(response.status).toBe(status);
});
