# Gates a pull request on its plan, in a project that depends on cdktf-f5xc-ce and has its package-lock.json committed.
# It needs remote state: with a local backend every plan is a create, and no rule about changes can fire.
# Azure Repos ignores "pr:". There, add this pipeline as a build validation in the branch policy of main.
trigger: none
pr: [main]

pool:
  vmImage: ubuntu-latest

variables:
  # Holds ARM_CLIENT_ID, ARM_TENANT_ID, ARM_SUBSCRIPTION_ID, VOLT_API_URL, and the values that the Plan step maps.
  - group: customer-edge
  - name: STACK
    value: cdktf.out/stacks/edge # for plain HCL: its folder, and no Synth step
  - name: TERRAFORM_VERSION
    value: 1.15.5
  - name: CHECKPOINT_DISABLE
    value: '1'

steps:
  - task: UseNode@1
    inputs:
      version: 22.x
  - bash: |
      set -e
      cd "$AGENT_TEMPDIRECTORY"
      release="https://releases.hashicorp.com/terraform/$TERRAFORM_VERSION/terraform_$TERRAFORM_VERSION"
      curl -fsSL -O "${release}_linux_amd64.zip" -O "${release}_SHA256SUMS"
      sha256sum --check --ignore-missing "terraform_${TERRAFORM_VERSION}_SHA256SUMS"
      unzip -o "terraform_${TERRAFORM_VERSION}_linux_amd64.zip" terraform -d engine
      echo "##vso[task.prependpath]$PWD/engine"
    displayName: Install Terraform
  - bash: npm ci
  - bash: |
      set -e
      test -x node_modules/.bin/cdktf || npm install --no-save cdktf-cli@0.21
      npx --no-install cdktf synth
    displayName: Synth

  # Terraform's progress lines show each token's JWT, so only its errors reach the log.
  - bash: |
      set -e
      terraform -chdir="$STACK" init -input=false
      jq -e '(.backend.type // "local") != "local"' "$STACK/.terraform/terraform.tfstate" > /dev/null ||
        { echo 'This needs remote state. Name a backend in the stack.'; exit 1; }
      terraform -chdir="$STACK" plan -input=false -out=tfplan > /dev/null
      terraform -chdir="$STACK" show -json tfplan > plan.json
    displayName: Plan
    env:
      ARM_CLIENT_SECRET: $(ARM_CLIENT_SECRET)
      VES_P12_CONTENT: $(VES_P12_CONTENT)
      VES_P12_PASSWORD: $(VES_P12_PASSWORD)
      TF_VAR_ssh_public_key: $(SSH_PUBLIC_KEY)
      TF_VAR_subnet_id: $(SUBNET_ID)

  - bash: npx --no-install ce-fleet check plan.json --format junit > ce-fleet.xml || test $? -eq 2
    displayName: Write report
  - task: PublishTestResults@2
    continueOnError: true
    inputs:
      testResultsFormat: JUnit
      testResultsFiles: ce-fleet.xml

  - bash: npx --no-install ce-fleet check plan.json
    displayName: Gate
