name: stream-verify
description: Verify AI-evaluation evidence, and fail the job unless it meets your conditions
inputs:
  path:
    description: The handoff's folder or archive; for `batch` and `table`, a folder or archive of many
    required: true
  old:
    description: For `diff`, the earlier handoff; `path` is then the new one
    default: ""
  command:
    description: verify, diff, batch or table
    default: verify
  policy:
    description: A policy file
    default: ""
  against:
    description: The earlier output of `verify --json`; for `batch`, that of `--output`
    default: ""
  junit:
    description: Where to write a JUnit report; not for `table`
    default: ""
  arguments:
    description: More flags, divided by spaces or newlines, such as `--require-accepted --strict`
    default: ""
  comment:
    description: "`true` posts the report on the pull request, and later updates that comment"
    default: "false"
  token:
    description: "For `comment`. It needs the permission `pull-requests: write`"
    default: ${{ github.token }}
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
        echo "python=$scripts/python" >> "$GITHUB_OUTPUT"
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
        # Each step has its own summary file, so the next one gets a copy.
        report="$RUNNER_TEMP/stream-verify.md"
        rm -f "$report"
        trap '[ ! -f "$GITHUB_STEP_SUMMARY" ] || cp "$GITHUB_STEP_SUMMARY" "$report"' EXIT
        read -ra flags <<< "${ARGUMENTS//$'\n'/ }"
        [ "$COMMAND" = table ] || flags+=(--github)
        "$PROGRAM" "$COMMAND" --markdown="$GITHUB_STEP_SUMMARY" \
          ${POLICY:+"--policy=$POLICY"} ${AGAINST:+"--against=$AGAINST"} ${JUNIT:+"--junit=$JUNIT"} \
          "${flags[@]}" -- ${OLD:+"$OLD"} "$EVIDENCE"
    - name: Comment on the pull request
      # A step of its own, so that the process which reads the evidence never holds the token.
      if: ${{ !cancelled() && inputs.comment == 'true' && steps.install.outcome == 'success' }}
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        TOKEN: ${{ inputs.token }}
        EVIDENCE: ${{ inputs.path }}
        COMMAND: ${{ inputs.command }}
      run: |
        "$PYTHON" -I -m stream_verify._cli.comment "$RUNNER_TEMP/stream-verify.md"
