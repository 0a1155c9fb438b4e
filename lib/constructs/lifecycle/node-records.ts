import type { TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import { inputPath, recordInput } from '../../fleet/records';
import { MAX_OS_DISK_GB } from '../../spec/azure';
import { logicalId } from '../../spec/names';
import type { NodeSpec } from '../../spec/resolve';
import { guarded } from './guarded';
import { TerraformData } from './terraform-data';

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

/** It follows the VM, so a size that Azure refused is never remembered. */
export function diskRecord(scope: Construct, spec: NodeSpec, vm: TerraformResource): void {
  const { name, siteName, generation, diskSizeGb: sizeGb } = spec;
  const { stored, kept } = diskMarks(sizeGb);
  const marks = `\${tomap({${stored.map((mark) => `"${mark}" = ${sizeGb}`).join(', ')}})}`;
  const input = recordInput('disk', { name, createdSizeGb: sizeGb, marks });
  const largest = 'max(values(self.input.marks)...)';
  guarded(new TerraformData(scope, 'disk', { input, triggers_replace: generation }), logicalId(name, 'disk'), {
    replacedWith: [vm],
    ignoring: [inputPath('disk', 'createdSizeGb'), ...kept.map((mark) => `input.marks["${mark}"]`)],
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
