# Gates a pull request on its plan, in a project that depends on cdktf-f5xc-ce. The agent needs terraform on its PATH.
trigger: none
pr: [main]

pool:
  vmImage: ubuntu-latest

variables:
  # Holds ARM_CLIENT_ID, ARM_TENANT_ID, ARM_SUBSCRIPTION_ID, VOLT_API_URL, and the values that the Plan step maps.
  - group: customer-edge
  - name: STACK
    value: cdktf.out/stacks/edge # for plain HCL: its folder, and no synth step

steps:
  - task: UseNode@1
    inputs:
      version: 22.x
  - bash: npm ci
  - bash: npx --no-install cdktf synth

  # Terraform's progress lines show each token's JWT, so only its errors reach the log.
  - bash: |
      set -e
      terraform -chdir="$STACK" init -input=false
      terraform -chdir="$STACK" plan -input=false -out=tfplan > /dev/null
      terraform -chdir="$STACK" show -json tfplan > plan.json
    displayName: Plan
    env:
      ARM_CLIENT_SECRET: $(ARM_CLIENT_SECRET)
      VES_P12_CONTENT: $(VES_P12_CONTENT)
      VES_P12_PASSWORD: $(VES_P12_PASSWORD)
      TF_VAR_ssh_public_key: $(SSH_PUBLIC_KEY)

  - bash: npx --no-install ce-fleet check plan.json --format junit > ce-fleet.xml || test $? -eq 2
    displayName: Write report
  - task: PublishTestResults@2
    inputs:
      testResultsFormat: JUnit
      testResultsFiles: ce-fleet.xml

  - bash: npx --no-install ce-fleet check plan.json
    displayName: Gate
