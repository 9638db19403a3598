# Plans each pull request once a reviewer approves the `plan` environment, and applies those very plans once one approves
# `production`.
name: Clusters

on: pull_request

permissions:
  contents: read
  id-token: write # Signs in to AWS by OIDC, so the repository holds no keys.

env:
  AWS_REGION: ${{ vars.AWS_REGION }}
  STATE_BUCKET: ${{ vars.STATE_BUCKET }}
  # A plan holds the state's secrets, so it waits beside the state, and is no artifact.
  PLANS: s3://${{ vars.STATE_BUCKET }}/plans/${{ github.run_id }}.tar

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ubuntu-latest
    # This job runs the pull request's code, and any plan reads the state, which holds the clusters' keys.
    environment: plan
    outputs:
      stacks: ${{ steps.choose.outputs.stacks }}
      checksum: ${{ steps.plan.outputs.checksum }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 1.14.9
          terraform_wrapper: false
      - run: npm ci
      - id: synth
        run: npx cdktf synth
      - id: choose
        name: Choose the stacks
        # A change to cluster files plans those clusters. Any other change plans every stack.
        run: |
          mapfile -t changed < <(git diff --name-only --no-renames HEAD^ HEAD)
          stacks=()
          for file in "${changed[@]}"; do
            if [[ $file != clusters/*.json ]]; then
              everything=true
            elif [[ ! -e $file ]]; then
              echo "::warning::Deleting $file destroys nothing. Run cdktf destroy on its stack first."
            else
              stacks+=("$(basename "$file" .json)")
            fi
          done
          if [[ -v everything ]]; then mapfile -t stacks < <(echo network; basename -s .json clusters/*.json); fi
          echo "stacks=${stacks[*]}" >> "$GITHUB_OUTPUT"
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.PLAN_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      - id: plan
        env:
          STACKS: ${{ steps.choose.outputs.stacks }}
        run: |
          mkdir plans
          for stack in $STACKS; do
            terraform -chdir="cdktf.out/stacks/$stack" init -input=false
            terraform -chdir="cdktf.out/stacks/$stack" plan -input=false -lock-timeout=5m -out="$PWD/plans/$stack"
          done
          tar -cf plans.tar plans
          aws s3 cp --sse AES256 plans.tar "$PLANS"
          echo "checksum=$(sha256sum plans.tar)" >> "$GITHUB_OUTPUT"

  apply:
    needs: plan
    if: needs.plan.outputs.stacks != ''
    runs-on: ubuntu-latest
    environment: production
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 1.14.9
          terraform_wrapper: false
      - run: npm ci
      # A plan names files of the stack, such as its chart. The same commit gives the same bytes.
      - id: synth
        run: npx cdktf synth
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.APPLY_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      - id: apply
        env:
          STACKS: ${{ needs.plan.outputs.stacks }}
          CHECKSUM: ${{ needs.plan.outputs.checksum }}
        # Terraform refuses a plan that is older than its stack's state.
        run: |
          aws s3 cp "$PLANS" plans.tar
          sha256sum --check <<< "$CHECKSUM"
          tar -xf plans.tar
          for stack in $STACKS; do
            terraform -chdir="cdktf.out/stacks/$stack" init -input=false
            terraform -chdir="cdktf.out/stacks/$stack" apply -input=false -lock-timeout=5m "$PWD/plans/$stack"
          done
