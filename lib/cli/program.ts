import { Command, CommanderError, Option } from 'commander';
import { CeError, messageOf } from '../core/errors';
import { OBSERVED_PLATFORMS } from '../core/matrix';
import { printable } from '../core/text';
import { fitted } from './fit';
import {
  anyTenantOption,
  choiceOption,
  formatOption,
  PATHS_HELP,
  policyOption,
  pollOption,
  secondsOption,
  siteOption,
  STATE_HELP,
  timeoutOption,
  wholeNumber,
} from './options';
import { EXIT, warn, widthOf, type Host } from './terminal';
import { packageVersion } from './version';

const FOOTER = `
Exit codes: 0 clean, 1 could not run, 2 findings or a site that needs attention, 3 out of time with work left.
The tenant comes from XC_API_URL and XC_API_TOKEN, or from the Terraform providers' variables.`;

/** Makes a command's action from its loader, so that each command loads only what it needs. */
type Action = <Args extends unknown[]>(
  load: () => Promise<(host: Host, ...args: Args) => number | Promise<number>>,
) => (...args: Args) => Promise<void>;

function addOfflineCommands(program: Command, action: Action): void {
  program
    .command('init')
    .description('write a project that works as it stands')
    .argument('[dir]', 'the folder', '.')
    .addOption(
      new Option('--pipeline <service>', 'also write a pipeline that gates pull requests').choices(['github', 'azure']),
    )
    .option('--package <spec>', 'where the project gets cdktf-f5xc-ce (default: where this copy came from)')
    .action(action(async () => (await import('./commands/init')).init));

  program
    .command('check')
    .description('run the rules on synthesized stacks, plans, state or manifests')
    .argument('[paths...]', PATHS_HELP)
    .addOption(policyOption())
    .option('--rules <file>', 'a module whose default export is a list of your own rules; it is run as code')
    .addOption(formatOption('markdown', 'junit', 'sarif'))
    .addOption(choiceOption('--fail-on <severity>', 'the least severity that exits 2', ['error', 'warning']))
    .action(action(async () => (await import('./commands/check')).check));

  program
    .command('assess')
    .description('say whether a pair installs on a disk, with the evidence')
    .argument('<software>', 'a build, such as crt-20260201-0179')
    .argument('<os>', 'an OS version, such as 9.2026.14')
    .argument('<disk>', 'the disk size in GB', wholeNumber(1))
    .addOption(choiceOption('--platform <cloud>', 'whose observations count', [...OBSERVED_PLATFORMS]))
    .addOption(policyOption())
    .addOption(formatOption())
    .action(action(async () => (await import('./commands/assess')).assess));

  program
    .command('matrix')
    .description('show what is known to install and to fail')
    .addOption(policyOption())
    .addOption(formatOption())
    .action(action(async () => (await import('./commands/matrix')).matrix));
}

function addTenantCommands(program: Command, action: Action): void {
  const onFleet = (name: string, description: string, site = siteOption()) =>
    program
      .command(name)
      .description(description)
      .argument('[paths...]', PATHS_HELP)
      .addOption(site)
      .addOption(policyOption())
      .addOption(anyTenantOption());

  onFleet('versions', 'list known releases, and what a fleet runs and could move to')
    .option('--diff <builds...>', 'FROM and TO: list the node commands that a build adds and drops')
    .addOption(formatOption())
    .action(action(async () => (await import('./commands/versions')).versions));

  onFleet('status', 'show pinned against running versions')
    .option('--all', "add the tenant's other Customer Edge sites")
    .addOption(formatOption('markdown'))
    .option('--wait', 'return when every site is steady, and fail as soon as one is stuck')
    .option('--keep-waiting', "with --wait, wait for every other site's outcome although one is stuck")
    .addOption(pollOption())
    .addOption(timeoutOption('how long --wait waits'))
    .action(action(async () => (await import('./commands/status')).status));

  onFleet(
    'upgrade',
    'move running sites to their pins; without --yes, only show the steps',
    siteOption('only this site, and in this order'),
  )
    .option('--yes', 'carry out the steps')
    .option('--parallel <count>', 'sites at a time, after the canary', wholeNumber(1), 1)
    .option('--wave <number>', 'only this wave', wholeNumber(0))
    .option('--until <time>', 'start no site after this: a time with its zone, or a duration such as 2h30m')
    .addOption(secondsOption('--soak', 'wait after the canary and after each wave', 0, { mayBeZero: true }))
    .option('--verify <command>', "your own test, run in your shell after each site, with the site's name in CE_SITE")
    .addOption(secondsOption('--verify-timeout', 'how long that test may take', 600))
    .option('--retry', 'post a failed step again')
    .option('--allow-downgrade', 'allow a pin that is older than what runs, or cannot be ordered against it')
    .option('--allow-unknown-version', 'allow an OS that looks like a slip and that the site was not offered')
    .option('--ignore-prechecks', "go on although the server's allowed versions or pre-check say no")
    .addOption(pollOption())
    .addOption(timeoutOption('how long each site may take'))
    .addOption(formatOption())
    .action(action(async () => (await import('./commands/upgrade')).upgrade));

  onFleet('sync', 'deliver labels, description and typed settings; without --yes, only show what differs')
    .option('--yes', 'write the differences')
    .option('--prune', 'remove labels that neither the code nor the platform sets')
    .option('--allow-restart', "allow a setting that restarts a site's services")
    .addOption(
      secondsOption('--soak', 'how long the first site, and any that restarts, must stay online', 5, {
        mayBeZero: true,
      }),
    )
    .addOption(formatOption())
    .action(action(async () => (await import('./commands/sync')).sync));

  program
    .command('record')
    .description("print live sites' first installs as observations for the policy")
    .argument('<state>', STATE_HELP)
    .addOption(siteOption())
    .option('--write', 'add them to the policy file instead')
    .addOption(policyOption())
    .option('--assume-disk-unchanged', 'where state does not show the first disk, take the present one')
    .addOption(anyTenantOption())
    .action(action(async () => (await import('./commands/record')).record));

  program
    .command('adopt')
    .description('work out the props and moves that bring running sites under the constructs; changes nothing')
    .argument('<state>', STATE_HELP)
    .addOption(siteOption())
    .option('--ssh-public-key <file>', 'the key for the next rebuild of sites that have only a password')
    .addOption(policyOption())
    .option('--out <dir>', 'write the props, the moves and the way back as files')
    .addOption(formatOption())
    .action(action(async () => (await import('./commands/adopt')).adoptCommand));
}

/** Runs `ce-fleet` and returns its exit code. */
export async function run(argv: readonly string[], host: Host): Promise<number> {
  let code: number = EXIT.clean;
  const helpWidth = () => widthOf(host) ?? 80;
  const program = new Command('ce-fleet')
    .description('Check, adopt, watch and upgrade F5 Distributed Cloud Customer Edge sites.')
    .version(packageVersion())
    .addHelpText('after', () => fitted([FOOTER], helpWidth()).join('\n'))
    .exitOverride()
    .configureHelp({ minWidthToWrap: 10, subcommandTerm: (command) => command.name() })
    .configureOutput({
      writeOut: (text) => host.stdout.write(text),
      writeErr: (text) => host.stderr.write(fitted(text.split('\n').map(printable), widthOf(host)).join('\n')),
      getOutHelpWidth: helpWidth,
      getErrHelpWidth: helpWidth,
    });
  const action: Action =
    (load) =>
    async (...args) => {
      code = await (await load())(host, ...args);
    };
  addOfflineCommands(program, action);
  addTenantCommands(program, action);

  try {
    await program.parseAsync(argv, { from: 'user' });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.clean : EXIT.couldNotRun;
    const message =
      error instanceof CeError
        ? error.message
        : `unexpected failure, so nothing is known: ${printable(messageOf(error))}`;
    warn(host, `ce-fleet: ${message}`);
    return EXIT.couldNotRun;
  }
}
