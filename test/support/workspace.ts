import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Azure } from '../stand-ins/azure';
import { Volterra } from '../stand-ins/volterra';
import { CLI_CONFIG, findEngine } from './install-engines';

/** A folder in which a real engine and the real azurerm provider work against the two stand-ins. */
export class Workspace {
  /** Every write that either stand-in saw in the last command, in order. */
  readonly log: string[] = [];
  readonly azure = new Azure(this.log, (hostname, bootData) => this.volterra.register(hostname, bootData));
  readonly volterra = new Volterra(this.log);
  #isInitialized = false;

  constructor(
    private readonly engine: string,
    readonly folder: string,
  ) {}

  async start() {
    await Promise.all([this.azure.start(), this.volterra.start()]);
    writeFileSync(join(this.folder, 'ca.pem'), this.azure.certificate.cert);
    return this;
  }

  async stop() {
    this.volterra.stop();
    await this.azure.stop();
  }

  /** Sets the configuration from a stack's JSON. */
  use(json) {
    writeFileSync(join(this.folder, 'cdk.tf.json'), JSON.stringify(json, null, 1));
    return this;
  }

  async run(command, ...args): Promise<{ ok: boolean; stdout: string; output: string }> {
    if (!this.#isInitialized) {
      this.#isInitialized = true;
      await this.must('init');
    }
    // Built from nothing, so that no real credential, proxy or registry can be reached.
    const env = {
      HOME: this.folder,
      CHECKPOINT_DISABLE: '1',
      TF_CLI_CONFIG_FILE: CLI_CONFIG,
      TF_INPUT: '0',
      SSL_CERT_FILE: join(this.folder, 'ca.pem'),
      // The provider spends most of a short run collecting garbage.
      GOGC: '400',
      ...this.azure.environment,
      ...this.volterra.environment,
    };
    return new Promise((resolve) => {
      const options = { cwd: this.folder, env, maxBuffer: 2 ** 28, timeout: 240_000 };
      execFile(
        findEngine(this.engine),
        [...command.split(' '), '-no-color', ...args],
        options,
        (error, stdout, stderr) => resolve({ ok: !error, stdout, output: (stdout + stderr).replace(/\s+/g, ' ') }),
      );
    });
  }

  async must(command, ...args) {
    const result = await this.run(command, ...args);
    if (!result.ok) throw new Error(`${this.engine} ${command} failed: ${result.output.slice(-4000)}`);
    return result;
  }

  tryApply(...args) {
    this.log.length = 0;
    return this.run('apply', '-auto-approve', ...args);
  }

  apply(...args) {
    this.log.length = 0;
    return this.must('apply', '-auto-approve', ...args);
  }

  /** `changes` maps each address that the plan touches to its actions. */
  async plan(...args) {
    const { output } = await this.must('plan', '-out=tfplan', ...args);
    const json = JSON.parse((await this.must('show', '-json', 'tfplan')).stdout);
    const actions = (json.resource_changes ?? []).map(({ address, change }) => [address, change.actions.join()]);
    return { output, json, changes: Object.fromEntries(actions.filter(([, action]) => action !== 'no-op')) };
  }

  /** The errors of a plan that must fail. */
  async refusedPlan(...args) {
    const { ok, output } = await this.run('plan', ...args);
    if (ok) throw new Error(`The plan passed: ${output.slice(-2000)}`);
    return output.slice(output.indexOf('Error:'));
  }

  /** Returns a function that takes state and both stand-ins back to this moment. */
  checkpoint() {
    const file = join(this.folder, 'terraform.tfstate');
    const state = readFileSync(file);
    const stores = [this.azure, this.volterra].flatMap(Object.values).filter((each) => each instanceof Map);
    const saved = stores.map((store) => JSON.stringify([...store]));
    return () => {
      writeFileSync(file, state);
      for (const [at, store] of stores.entries()) {
        store.clear();
        for (const [key, value] of JSON.parse(saved[at])) store.set(key, value);
      }
    };
  }

  async state() {
    return JSON.parse((await this.must('show', '-json')).stdout);
  }
}
