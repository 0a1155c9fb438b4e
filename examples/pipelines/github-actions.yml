# Gates a pull request on its plan. Copy it to .github/workflows/ in a project that depends on cdktf-f5xc-ce.
name: Customer Edge
on: pull_request

permissions:
  contents: read
  actions: read
  id-token: write # sign in to Azure
  security-events: write # upload SARIF

jobs:
  plan:
    runs-on: ubuntu-latest
    env:
      STACK: cdktf.out/stacks/edge # for plain HCL: its folder, and no synth step
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false # the wrapper would copy the plan, with its secrets, into the log
      - run: npm ci
      - run: npx --no-install cdktf synth

      - name: Plan
        env:
          ARM_USE_OIDC: 'true'
          ARM_CLIENT_ID: ${{ vars.ARM_CLIENT_ID }}
          ARM_TENANT_ID: ${{ vars.ARM_TENANT_ID }}
          ARM_SUBSCRIPTION_ID: ${{ vars.ARM_SUBSCRIPTION_ID }}
          VOLT_API_URL: ${{ vars.VOLT_API_URL }}
          VES_P12_CONTENT: ${{ secrets.VES_P12_CONTENT }}
          VES_P12_PASSWORD: ${{ secrets.VES_P12_PASSWORD }}
          TF_VAR_ssh_public_key: ${{ vars.SSH_PUBLIC_KEY }}
        # Terraform's progress lines show each token's JWT, so only its errors reach the log.
        run: |
          terraform -chdir="$STACK" init -input=false
          terraform -chdir="$STACK" plan -input=false -out=tfplan > /dev/null
          terraform -chdir="$STACK" show -json tfplan > plan.json

      - name: Write reports
        run: |
          npx --no-install ce-fleet check plan.json --format markdown >> "$GITHUB_STEP_SUMMARY" || test $? -eq 2
          npx --no-install ce-fleet check plan.json --format sarif > ce-fleet.sarif || test $? -eq 2
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ce-fleet.sarif
          category: ce-fleet

      - name: Gate
        run: npx --no-install ce-fleet check plan.json
