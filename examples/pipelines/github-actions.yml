# Gates a pull request on its plan. Copy it to .github/workflows/ in a project that depends on cdktf-f5xc-ce.
# It needs remote state: with a local backend every plan is a create, and no rule about changes can fire.
# Commit package-lock.json, set the variables and secrets of the Plan step, and make this a required check.
name: Customer Edge
on: pull_request

permissions:
  contents: read
  actions: read
  id-token: write # sign in to Azure
  pull-requests: write # comment with the findings
  security-events: write # upload SARIF

jobs:
  plan:
    runs-on: ubuntu-latest
    env:
      STACK: cdktf.out/stacks/edge # for plain HCL: its folder, and no Synth step
      CHECKPOINT_DISABLE: '1'
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false # the wrapper would copy the plan, with its secrets, into the log
      - run: npm ci
      - name: Synth
        run: |
          test -x node_modules/.bin/cdktf || npm install --no-save cdktf-cli@0.21
          npx --no-install cdktf synth

      - name: Plan
        id: plan
        env:
          ARM_USE_OIDC: 'true'
          ARM_CLIENT_ID: ${{ vars.ARM_CLIENT_ID }}
          ARM_TENANT_ID: ${{ vars.ARM_TENANT_ID }}
          ARM_SUBSCRIPTION_ID: ${{ vars.ARM_SUBSCRIPTION_ID }}
          VOLT_API_URL: ${{ vars.VOLT_API_URL }}
          VES_P12_CONTENT: ${{ secrets.VES_P12_CONTENT }}
          VES_P12_PASSWORD: ${{ secrets.VES_P12_PASSWORD }}
          TF_VAR_ssh_public_key: ${{ vars.SSH_PUBLIC_KEY }}
          TF_VAR_subnet_id: ${{ vars.SUBNET_ID }}
        # Terraform's progress lines show each token's JWT, so only its errors reach the log.
        run: |
          terraform -chdir="$STACK" init -input=false
          jq -e '(.backend.type // "local") != "local"' "$STACK/.terraform/terraform.tfstate" > /dev/null ||
            { echo 'This needs remote state. Name a backend in the stack.'; exit 1; }
          terraform -chdir="$STACK" plan -input=false -out=tfplan > /dev/null
          terraform -chdir="$STACK" show -json tfplan > plan.json

      - name: Write reports
        run: |
          npx --no-install ce-fleet check plan.json --format markdown > ce-fleet.md || test $? -eq 2
          npx --no-install ce-fleet check plan.json --format sarif > ce-fleet.sarif || test $? -eq 2
          cat ce-fleet.md >> "$GITHUB_STEP_SUMMARY"
      # Code scanning annotates only lines that a pull request changes, and plan.json has none.
      - name: Comment on the pull request
        continue-on-error: true # a fork's token cannot comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file ce-fleet.md --edit-last --create-if-none
      - uses: github/codeql-action/upload-sarif@v4
        continue-on-error: true # a private repository may not have code scanning
        with:
          sarif_file: ce-fleet.sarif
          category: ce-fleet

      - name: Gate
        if: ${{ !cancelled() && steps.plan.outcome == 'success' }}
        run: npx --no-install ce-fleet check plan.json
