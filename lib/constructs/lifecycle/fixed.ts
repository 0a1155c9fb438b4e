import { ALWAYS_HELD, type NodeValues } from '../../fleet/records';
import type { FixedProps } from '../../spec/declare';
import { holdsExpression } from '../../spec/references';
import { asText } from '../cdktf/escape';
import type { Condition } from './guarded';

// Guards the props that only a new generation may change.

/** Spellings that mean the same to Azure. */
const NORMAL_FORMS: Record<string, (operand: string) => string> = {
  location: (operand) => `lower(replace(${operand}, " ", ""))`,
  sshPublicKey: (operand) => `trimspace(${operand})`,
};

/** A prop that is newer than the record's format is left out at its default, which is what older sites have. */
export function heldForm(fixed: FixedProps): NodeValues['fixed'] {
  const held = Object.entries(fixed).filter(([prop, { isDefault }]) => ALWAYS_HELD.has(prop) || !isDefault);
  return Object.fromEntries(
    held.map(([prop, { value }]) => [prop, prop === 'sshPublicKey' ? asText(String(value)) : value]),
  );
}

/** An HCL test of one prop, in the record's input. */
function differs(input: string, prop: string): string {
  const read = (copy: 'held' | 'configured') => {
    const operand = `${input}.${copy}.fixed.${prop}`;
    return ALWAYS_HELD.has(prop)
      ? (NORMAL_FORMS[prop]?.(operand) ?? operand)
      : `merge({ ${prop} = null }, ${input}.${copy}.fixed).${prop}`;
  };
  return `${read('held')} != ${read('configured')}`;
}

/** An HCL list of those props that were edited. It reads `self` once, since each read decodes the whole record. */
function editedAmong(props: readonly string[]): string {
  const plain = props.filter((prop) => ALWAYS_HELD.has(prop) && !NORMAL_FORMS[prop]);
  const lists = [
    `[for p in split(" ", "${plain.join(' ')}") : p if r.held.fixed[p] != r.configured.fixed[p]]`,
    ...props.filter((prop) => !plain.includes(prop)).map((prop) => `${differs('r', prop)} ? ["${prop}"] : []`),
  ];
  return `flatten([for r in [self.input] : [${lists.join(', ')}]])`;
}

/**
 * One condition names every edited literal. A reference has its own: while it is unknown, Terraform could neither
 * decide a shared condition nor word its message, and the other edits would pass the plan.
 */
export function fixedConditions(owner: string, fixed: FixedProps, remedy: string): Condition[] {
  const references = Object.keys(fixed).filter((prop) => holdsExpression(fixed[prop]?.value));
  const edited = editedAmong(Object.keys(fixed).filter((prop) => !references.includes(prop)));
  const sentence = (prop: string) => `${owner}: ${prop} cannot change in place. Undo the edit, or ${remedy}.`;
  return [
    {
      condition: `\${length(${edited}) == 0}`,
      // Only names are shown, so the message need not be withheld for a value that was once sensitive.
      error_message: `\${nonsensitive(sensitive(join("\\n", formatlist("${sentence('%s')}", ${edited}))))}`,
    },
    ...references.map((prop) => ({
      condition: `\${!(${differs('self.input', prop)})}`,
      error_message: sentence(prop),
    })),
  ];
}
