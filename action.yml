name: stream-verify
description: Verify AI-evaluation evidence, and fail the job unless it meets your conditions
inputs:
  path:
    description: The handoff's folder or archive; for `batch`, a folder or archive of many
    required: true
  command:
    description: verify or batch
    default: verify
  policy:
    description: A policy file
    default: ""
  against:
    description: A receipt, the earlier output of `verify --json`
    default: ""
  junit:
    description: Where to write a JUnit report
    default: ""
  arguments:
    description: More flags, divided by spaces or newlines, such as `--require-accepted --strict`
    default: ""
runs:
  using: composite
  steps:
    - name: Install stream-verify
      shell: bash
      # -I, because the working folder may be a pull request's, and Python would import from it.
      run: |
        python3 -I -m venv "$RUNNER_TEMP/stream-verify"
        "$RUNNER_TEMP/stream-verify/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Verify the evidence
      shell: bash
      env:
        EVIDENCE: ${{ inputs.path }}
        COMMAND: ${{ inputs.command }}
        POLICY: ${{ inputs.policy }}
        AGAINST: ${{ inputs.against }}
        JUNIT: ${{ inputs.junit }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        read -ra flags <<< "${ARGUMENTS//$'\n'/ }"
        "$RUNNER_TEMP/stream-verify/bin/stream-verify" "$COMMAND" --github --markdown="$GITHUB_STEP_SUMMARY" \
          ${POLICY:+"--policy=$POLICY"} ${AGAINST:+"--against=$AGAINST"} ${JUNIT:+"--junit=$JUNIT"} \
          "${flags[@]}" -- "$EVIDENCE"
