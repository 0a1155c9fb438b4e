// A site that peers with an Azure Route Server.
import { PublicIp } from '@cdktf/provider-azurerm/lib/public-ip';
import { RouteServer } from '@cdktf/provider-azurerm/lib/route-server';
import { RouteServerBgpConnection } from '@cdktf/provider-azurerm/lib/route-server-bgp-connection';
import { App, Fn, TerraformResource } from 'cdktf';
import { CeSite } from 'cdktf-f5xc-ce';
import { edgeStack, network } from './landing-zone';

const SITE_ASN = 64512;
const ROUTE_SERVER_ASN = 65515;

const app = new App();
const { stack, sshPublicKey } = edgeStack(app, 'bgp');
const { subnet, ...place } = network(stack, 'eastus', '10.10');
const { location, resourceGroupName } = place;

const site = new CeSite(stack, 'east', {
  name: 'east',
  softwareVersion: 'crt-20260201-0179',
  osVersion: '9.2026.14',
  diskSizeGb: 80,
  declareInterfaces: true, // without this, F5 accepts the peering and never starts it
  outsidePrivateIps: ['10.10.1.4'],
  sshPublicKey,
  outsideSubnetId: subnet('outside', 1),
  ...place,
});

const server = new RouteServer(stack, 'route-server', {
  name: 'edge',
  location,
  resourceGroupName,
  sku: 'Standard',
  subnetId: subnet('RouteServerSubnet', 3),
  publicIpAddressId: new PublicIp(stack, 'route-server-ip', {
    name: 'route-server',
    location,
    resourceGroupName,
    allocationMethod: 'Static',
    sku: 'Standard',
  }).id,
});
new RouteServerBgpConnection(stack, 'to-east', {
  name: 'east',
  routeServerId: server.id,
  peerAsn: SITE_ASN,
  peerIp: '10.10.1.4',
});

// The peering names the site, so it must go before the site does.
const peering = site.addDependent(new TerraformResource(stack, 'peering', { terraformResourceType: 'volterra_bgp' }));
const settings = {
  name: 'east',
  namespace: 'system',
  bgp_parameters: { asn: SITE_ASN, local_address: true },
  where: {
    site: {
      ref: { name: site.site.name, namespace: 'system' },
      network_type: 'VIRTUAL_NETWORK_SITE_LOCAL',
      disable_internet_vip: true,
    },
  },
  peers: [0, 1].map((index) => ({
    metadata: { name: `route-server-${index}` },
    passive_mode_disabled: true,
    bfd_disabled: true,
    external: {
      asn: ROUTE_SERVER_ASN,
      address: Fn.element(Fn.sort(server.virtualRouterIps), index),
      port: 179,
      disable_v6: true,
      no_authentication: true,
      interface: { name: site.nodes[0].interfaceNames[0], namespace: 'system' },
    },
  })),
};
for (const [key, value] of Object.entries(settings)) peering.addOverride(key, value);

app.synth();
