# yaml-language-server: $schema=./node_modules/cdktf-f5xc-ce/docs/inventory.schema.json
defaults:
  softwareVersion: crt-20260201-0179 # "npx ce-fleet versions" helps you choose
  osVersion: 9.2026.14
  diskSizeGb: 80
  resourceGroupName: edge

sites:
  east:
    location: eastus
