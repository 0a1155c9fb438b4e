import { Tenant, TOKEN } from '../stand-ins/tenant';
import { cli } from './cli';
import { create, pins, plan, site, vm } from './plans';
import { tempFile } from './temp';

/** A fresh tenant for each test, and `ce-fleet` pointed at it. */
export function withTenant(use: (tenant: Tenant) => void) {
  let tenant;
  beforeEach(async () => use((tenant = await new Tenant().start())));
  afterEach(() => tenant.stop());
  return (args, options: any = {}) =>
    cli(args, {
      clock: tenant.clock,
      ...options,
      env: { XC_API_URL: tenant.url, XC_API_TOKEN: TOKEN, ...options.env },
    });
}

/** A plan's file in which these sites have these pins. */
export function pinning(names, software?, os?, disk = 80) {
  const resources = names.flatMap((name) => [
    site(name, { software_settings: pins(software, os) }),
    vm(`${name}-0`, { site: name, disk }),
  ]);
  return tempFile(plan(resources.map((each) => create(each))));
}
