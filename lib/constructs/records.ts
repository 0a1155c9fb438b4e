import { TerraformResource, type ITerraformDependable } from 'cdktf';
import type { Construct } from 'constructs';
import { MAX_OS_DISK_GB } from '../core/azure';
import { RECORD_KINDS } from '../core/conventions';
import type { Pins } from '../core/versions';
import { addressOf, guarded, localReference, type Condition } from './guarded';
import { logicalId } from './names';

// State is the only memory. A record holds each input twice: `configured` follows the code, while `held` ignores
// changes until a new generation replaces the record. Conditions compare the two, so a bad edit fails the plan.

type Json = Record<string, unknown>;

/** Not CDKTF's DataResource, which runs `terraform version` once for each instance. */
class TerraformData extends TerraformResource {
  /** A failed `check` block warns in every plan and stops nothing. */
  warning?: Condition;

  constructor(
    scope: Construct,
    id: string,
    private readonly attributes: Json,
    dependsOn?: readonly ITerraformDependable[],
  ) {
    super(scope, id, { terraformResourceType: 'terraform_data', dependsOn: dependsOn && [...dependsOn] });
  }

  protected override synthesizeAttributes(): Json {
    return this.attributes;
  }

  override toTerraform(): Json {
    const check = this.warning && { [this.friendlyUniqueId]: { assert: [this.warning] } };
    return { ...(super.toTerraform() as Json), check };
  }
}

/** Spellings that mean the same to Azure. */
const NORMAL_FORMS: Record<string, (operand: string) => string> = {
  location: (operand) => `lower(replace(${operand}, " ", ""))`,
  sshPublicKey: (operand) => `trimspace(${operand})`,
};

function unchanged(record: string, path: string, normal = (operand: string) => operand): string {
  return `\${${normal(`${record}.input.held.${path}`)} == ${normal(`${record}.input.configured.${path}`)}}`;
}

interface RecordProps {
  readonly name: string;
  readonly generation: number;
  /** By prop name: what would replace a VM, or cannot change. */
  readonly fixed: Json;
  readonly dependsOn?: readonly ITerraformDependable[];
}

function fixedConditions(owner: string, { fixed, generation }: RecordProps, rebuild: string): Condition[] {
  return Object.keys(fixed).map((prop) => ({
    condition: unchanged('self', `fixed.${prop}`, NORMAL_FORMS[prop]),
    error_message: `${owner}: ${prop} cannot change in place. Undo the edit, or set generation: ${generation + 1} ${rebuild}.`,
  }));
}

function record(scope: Construct, kind: 'site' | 'node', props: RecordProps, more: Json): TerraformData {
  const { name, generation, fixed, dependsOn } = props;
  const values = { fixed, ...more };
  const input = { kind: RECORD_KINDS[kind], name, generation, configured: values, held: values };
  return new TerraformData(scope, 'record', { input, triggers_replace: generation }, dependsOn);
}

export function nodeRecord(scope: Construct, props: RecordProps): TerraformResource {
  return guarded(record(scope, 'node', props, {}), logicalId(props.name, 'node'), {
    ignoring: ['input.held'],
    postconditions: fixedConditions(`Node ${props.name}`, props, 'and recreate its site with it'),
  });
}

interface SiteRecordProps extends RecordProps {
  readonly pins: Pins;
  readonly holdPins: boolean;
  /** By prop name: what is sent to F5 only when the site is created. */
  readonly settings: Json;
}

export function siteRecord(scope: Construct, props: SiteRecordProps): TerraformResource {
  const { name, generation, pins, holdPins, settings } = props;
  const pinsHeld: Condition = {
    condition: unchanged('self', 'pins'),
    error_message:
      `Site ${name} is pinned to \${self.input.held.pins.softwareVersion} with OS \${self.input.held.pins.osVersion}, ` +
      `and Terraform cannot change that to ${pins.softwareVersion} with OS ${pins.osVersion}. ` +
      `Set onVersionChange: 'upgrade' and run ce-fleet upgrade, or set generation: ${generation + 1} to rebuild the site.`,
  };
  const data = guarded(record(scope, 'site', props, { pins, settings }), logicalId(name, 'site'), {
    ignoring: holdPins ? ['input.held'] : ['input.held.fixed', 'input.held.settings'],
    postconditions: [pinsHeld, ...fixedConditions(`Site ${name}`, props, 'to rebuild the site')],
  });
  data.warning = {
    condition: unchanged(addressOf(data), 'settings'),
    error_message:
      `Site ${name}: the edit of labels, description or siteSettings waits for a rebuild, ` +
      `since an update can erase a site's node list. Set generation: ${generation + 1} to apply it.`,
  };
  return data;
}

/** A fixed input as the record holds it. Unlike a reference that is read late, it is known in every plan. */
export function heldValue(from: TerraformResource, prop: string): string {
  return localReference(from, `input.held.fixed.${prop}`);
}

/**
 * Terraform cannot read a previous value, but `ignore_changes` on a map key keeps that key if state has it. So a size
 * stores its binary prefixes (80: 64, 80) and asks to keep those that only a larger size can have (81, 82, 84, 88, 96,
 * 128...). One of them survives exactly when the disk was larger, and at most 12 keys cover every size.
 */
export function diskMarks(sizeGb: number): { stored: number[]; kept: number[] } {
  const marks = { stored: [] as number[], kept: [] as number[] };
  for (let bit = 1; bit <= MAX_OS_DISK_GB; bit *= 2) {
    marks[sizeGb & bit ? 'stored' : 'kept'].push(sizeGb - (sizeGb % (2 * bit)) + bit);
  }
  return marks;
}

interface DiskRecordProps {
  readonly name: string;
  readonly siteName: string;
  readonly generation: number;
  readonly sizeGb: number;
  readonly vm: TerraformResource;
}

/** It follows the VM, so a size that Azure refused is never remembered. */
export function diskRecord(scope: Construct, { name, siteName, generation, sizeGb, vm }: DiskRecordProps): void {
  const { stored, kept } = diskMarks(sizeGb);
  const marks = `\${tomap({${stored.map((mark) => `"${mark}" = ${sizeGb}`).join(', ')}})}`;
  const input = { kind: RECORD_KINDS.disk, name, createdSizeGb: sizeGb, marks };
  const largest = 'max(values(self.input.marks)...)';
  guarded(new TerraformData(scope, 'disk', { input, triggers_replace: generation }), logicalId(name, 'disk'), {
    replacedWith: [vm],
    ignoring: ['input.createdSizeGb', ...kept.map((mark) => `input.marks["${mark}"]`)],
    postconditions: [
      {
        condition: `\${${largest} == ${sizeGb}}`,
        error_message:
          `Site ${siteName}: diskSizeGb cannot shrink from \${${largest}} to ${sizeGb} on ${name}. ` +
          `Undo the edit, or set generation: ${generation + 1} to rebuild on the smaller disk.`,
      },
    ],
  });
}
