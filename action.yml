name: stream-verify
description: Verify AI-evaluation evidence, and fail the job unless it meets your conditions
inputs:
  path:
    description: The handoff's folder or archive; for `batch`, a folder or archive of many
    required: true
  old:
    description: For `diff`, the earlier handoff; `path` is then the new one
    default: ""
  command:
    description: verify, diff or batch
    default: verify
  policy:
    description: A policy file
    default: ""
  against:
    description: The earlier output of `verify --json`; for `batch`, that of `--output`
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
      id: install
      shell: bash
      # -I, because the working folder may be a pull request's, and Python would import from it.
      run: |
        "$(command -v python3 || command -v python)" -I -m venv "$RUNNER_TEMP/stream-verify"
        scripts="$RUNNER_TEMP/stream-verify/bin"
        [ -d "$scripts" ] || scripts="$RUNNER_TEMP/stream-verify/Scripts" # on Windows
        "$scripts/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
        echo "program=$scripts/stream-verify" >> "$GITHUB_OUTPUT"
    - name: Verify the evidence
      shell: bash
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        EVIDENCE: ${{ inputs.path }}
        OLD: ${{ inputs.old }}
        COMMAND: ${{ inputs.command }}
        POLICY: ${{ inputs.policy }}
        AGAINST: ${{ inputs.against }}
        JUNIT: ${{ inputs.junit }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        read -ra flags <<< "${ARGUMENTS//$'\n'/ }"
        "$PROGRAM" "$COMMAND" --github --markdown="$GITHUB_STEP_SUMMARY" \
          ${POLICY:+"--policy=$POLICY"} ${AGAINST:+"--against=$AGAINST"} ${JUNIT:+"--junit=$JUNIT"} \
          "${flags[@]}" -- ${OLD:+"$OLD"} "$EVIDENCE"
