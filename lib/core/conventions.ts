// What the constructs leave in Azure and in state for the rules to read. Deployed fleets hold these: never change one.

export const VM_TAGS = {
  site: 'f5xc-ce-site',
  softwareVersion: 'f5xc-ce-software-version',
  osVersion: 'f5xc-ce-os-version',
} as const;

/** The `input.kind` of each `terraform_data` record. */
export const RECORD_KINDS = {
  site: 'cdktf-f5xc-ce/site/1',
  node: 'cdktf-f5xc-ce/node/1',
  disk: 'cdktf-f5xc-ce/disk/1',
} as const;

export const FIRST_GENERATION = 1;
