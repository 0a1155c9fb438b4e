import { once } from 'node:events';

/** Starts an HTTP or HTTPS server on a free loopback port. */
export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { host: `127.0.0.1:${server.address().port}`, close };
}
