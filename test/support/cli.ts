import { Writable } from 'node:stream';
import { run } from '../../lib/cli/program';

/** Runs `ce-fleet` in this process. */
export async function cli(args, { env = {}, clock = undefined, isTTY = false }: any = {}) {
  const output = { stdout: '', stderr: '' };
  const stream = (name) =>
    new Writable({
      write(chunk, _, done) {
        output[name] += chunk;
        done();
      },
    });
  const code = await run(args, {
    stdout: Object.assign(stream('stdout'), { isTTY }),
    stderr: stream('stderr'),
    env,
    clock,
  });
  return { code, ...output };
}
