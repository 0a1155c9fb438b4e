import { XcClient } from '../xc/api/client';
import { connectionFromEnvironment } from '../xc/api/credentials';
import type { Host } from './terminal';

export interface SiteFlag {
  readonly site?: readonly string[];
}

export async function withClient<T>({ env, clock }: Host, use: (client: XcClient) => Promise<T>): Promise<T> {
  const client = new XcClient({ ...connectionFromEnvironment(env), clock });
  try {
    return await use(client);
  } finally {
    await client.close();
  }
}
