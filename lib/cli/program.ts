import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { CeError, messageOf } from '../core/errors';
import { printable } from '../core/text';
import { DEFAULT_POLL_SECONDS, DEFAULT_TIMEOUT_SECONDS } from '../xc/clock';
import type { AdoptFlags } from './commands/adopt';
import type { CheckFlags } from './commands/check';
import type { RecordFlags } from './commands/record';
import type { StatusFlags } from './commands/status';
import type { UpgradeFlags } from './commands/upgrade';
import { DEFAULT_POLICY_FILE, type PolicyFlag } from './policy';
import { EXIT, print, type Host } from './terminal';
import { packageVersion } from './version';

const PATH_HELP =
  'a cdktf.out folder, a cdk.tf.json, "terraform show -json" of a plan or state, or - for standard input';
const STATE_HELP = '"terraform show -json" of state, or - for standard input';
const FOOTER = `
Exit codes: 0 clean, 1 could not run, 2 findings or a site that needs attention, 3 timed out with the outcome open.
status, upgrade and record read the tenant from XC_API_URL and XC_API_TOKEN, or from the Terraform providers' variables.`;
const LONGEST_WAIT_SECONDS = 2_000_000;

function seconds(text: string): number {
  const value = Number(text);
  if (!(value > 0 && value <= LONGEST_WAIT_SECONDS))
    throw new InvalidArgumentError('Give a number of seconds above 0, such as 30 or 0.5.');
  return value;
}

function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(text);
}

const choice = (flags: string, help: string, choices: string[]) =>
  new Option(flags, help).choices(choices).default(choices[0]);
const policy = () => new Option('--policy <file>', `the policy (default: ${DEFAULT_POLICY_FILE}, if present)`);
const poll = () =>
  new Option('--poll <seconds>', 'time between reads').argParser(seconds).default(DEFAULT_POLL_SECONDS);
const timeout = (help: string) =>
  new Option('--timeout <seconds>', help).argParser(seconds).default(DEFAULT_TIMEOUT_SECONDS);
const site = (help: string) =>
  new Option('--site <name>', `${help}; a glob works, and so does repeating it`).argParser(
    (name, earlier: string[] = []) => [...earlier, name],
  );

/** Runs `ce-fleet` and returns its exit code. Each command loads only what it needs. */
export async function run(argv: readonly string[], host: Host): Promise<number> {
  let code: number = EXIT.clean;
  const program = new Command('ce-fleet')
    .description('Check, watch and upgrade F5 Distributed Cloud Customer Edge sites.')
    .version(packageVersion())
    .addHelpText('after', FOOTER)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => host.stdout.write(text),
      writeErr: (text) => host.stderr.write(text.split('\n').map(printable).join('\n')),
    });

  program
    .command('check')
    .description('run the rules on synthesized stacks, a plan or state')
    .argument('[path]', PATH_HELP, 'cdktf.out')
    .addOption(policy())
    .addOption(choice('--format <format>', 'what to print', ['text', 'json', 'markdown', 'junit', 'sarif']))
    .addOption(choice('--fail-on <severity>', 'the least severity that exits 2', ['error', 'warning']))
    .action(async (path: string, flags: CheckFlags) => {
      code = await (await import('./commands/check')).check(host, path, flags);
    });

  program
    .command('assess')
    .description('say whether a pair installs on a disk, with the evidence')
    .argument('<software>', 'a build, such as crt-20260201-0179')
    .argument('<os>', 'an OS version, such as 9.2026.14')
    .argument('<disk>', 'the disk size in GB', positiveInteger)
    .addOption(policy())
    .addOption(choice('--format <format>', 'what to print', ['text', 'json']))
    .action(
      async (
        softwareVersion: string,
        osVersion: string,
        diskSizeGb: number,
        flags: PolicyFlag & { format: string },
      ) => {
        code = await (
          await import('./commands/assess')
        ).assess(host, { softwareVersion, osVersion, diskSizeGb }, flags);
      },
    );

  program
    .command('matrix')
    .description('show what is known to install and to fail')
    .addOption(policy())
    .addOption(choice('--format <format>', 'what to print', ['text', 'json']))
    .action(async (flags: PolicyFlag & { format: string }) => {
      code = await (await import('./commands/matrix')).matrix(host, flags);
    });

  program
    .command('status')
    .description('show pinned against running versions')
    .argument('[path]', PATH_HELP, 'cdktf.out')
    .addOption(site('only this site'))
    .addOption(choice('--format <format>', 'what to print', ['text', 'json', 'markdown']))
    .option('--wait', 'return when every site is steady, and fail as soon as one is stuck')
    .addOption(poll())
    .addOption(timeout('how long --wait waits'))
    .action(async (path: string, flags: StatusFlags) => {
      code = await (await import('./commands/status')).status(host, path, flags);
    });

  program
    .command('upgrade')
    .description('move running sites to their pins; without --yes, only show the steps')
    .argument('[path]', PATH_HELP, 'cdktf.out')
    .addOption(site('only this site, and in this order'))
    .option('--yes', 'carry out the steps')
    .option('--retry', 'post a failed step again')
    .option('--allow-downgrade', 'allow a pin that is older than what runs')
    .option('--ignore-prechecks', "go on although the server's allowed versions or pre-check say no")
    .option('--parallel <count>', 'sites at a time, after the canary', positiveInteger, 1)
    .addOption(poll())
    .addOption(timeout('how long each site may take'))
    .addOption(policy())
    .action(async (path: string, flags: UpgradeFlags) => {
      code = await (await import('./commands/upgrade')).upgrade(host, path, flags);
    });

  program
    .command('record')
    .description("print live sites' first installs as observations for the policy")
    .argument('<state>', STATE_HELP)
    .addOption(site('only this site'))
    .option('--assume-disk-unchanged', 'for VMs that this library did not create, take the present disk as the first')
    .action(async (path: string, flags: RecordFlags) => {
      code = await (await import('./commands/record')).record(host, path, flags);
    });

  program
    .command('adopt')
    .description('work out the props and moves that bring running sites under the constructs; changes nothing')
    .argument('<state>', STATE_HELP)
    .addOption(site('only this site'))
    .option('--ssh-public-key <file>', 'the key for the next rebuild of sites that have only a password')
    .addOption(policy())
    .option('--out <dir>', 'write the props, the moves and the way back as files')
    .addOption(choice('--format <format>', 'what to print', ['text', 'json']))
    .action(async (path: string, flags: AdoptFlags) => {
      code = await (await import('./commands/adopt')).adoptCommand(host, path, flags);
    });

  try {
    await program.parseAsync(argv, { from: 'user' });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.clean : EXIT.couldNotRun;
    const message =
      error instanceof CeError
        ? error.message
        : `unexpected failure, so nothing is known: ${printable(messageOf(error))}`;
    print(host.stderr, `ce-fleet: ${message}`);
    return EXIT.couldNotRun;
  }
}
