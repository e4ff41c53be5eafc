name: Check the tests of this branch
description: Tries faults in the changed code, and fails while the tests miss one. It needs no write permission.

inputs:
  working-directory:
    description: The repository, workspace or package to check.
    default: .
  arguments:
    description: Further arguments of `check`, with spaces between them.
    default: ''

runs:
  using: composite
  steps:
    - uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/check-results
        key: check-${{ inputs.working-directory }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: check-${{ inputs.working-directory }}-
    # The inputs go through variables, so that no shell reads them as commands.
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CHECK_ARGUMENTS: ${{ inputs.arguments }}
      run: |
        read -r -d '' -a arguments <<< "$CHECK_ARGUMENTS" || true
        node "$GITHUB_ACTION_PATH/dist/bin.js" check --format github --summary "$GITHUB_STEP_SUMMARY" \
          --results "$RUNNER_TEMP/check-results" "${arguments[@]}"
    # A weak branch is the one that gets another push.
    - uses: actions/cache/save@v4
      if: ${{ !cancelled() }}
      with:
        path: ${{ runner.temp }}/check-results
        key: check-${{ inputs.working-directory }}-${{ github.run_id }}-${{ github.run_attempt }}
