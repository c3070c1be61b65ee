name: field-test
description: Gate a release on whether a coding agent can set the package up from the docs that it ships.
branding:
  icon: check-circle
  color: green

inputs:
  command:
    description: The command to run, such as run, selftest or rerun latest. Runs downloaded to RUNNER_TEMP/results are found.
    default: run
  args:
    description: More arguments, quoted as in a shell.
    default: ""
  working-directory:
    description: The folder that holds field-test.toml.
    default: .
  artifact:
    description: The name to upload the results under. Empty uploads nothing.
    default: field-test-results
  bubblewrap:
    description: Install bubblewrap on Linux, and lift AppArmor's limit on the user namespaces that it needs.
    default: "true"

outputs:
  exit-code:
    description: 0 pass, 1 fail, 2 inconclusive. Both 1 and 2 fail the step.
    value: ${{ steps.gate.outputs.exit-code }}
  results:
    description: The folder that holds the runs.
    value: ${{ steps.gate.outputs.results }}

runs:
  using: composite
  steps:
    - name: Install bubblewrap
      if: runner.os == 'Linux' && inputs.bubblewrap == 'true'
      shell: bash
      run: |
        command -v bwrap >/dev/null || { sudo apt-get update -qq && sudo apt-get install -qq -y bubblewrap; }
        if [ "$(sysctl -n kernel.apparmor_restrict_unprivileged_userns 2>/dev/null)" = 1 ]; then
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
        fi

    - name: Install field-test
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/gate"
        "$RUNNER_TEMP/gate/bin/pip" install --quiet "$GITHUB_ACTION_PATH"

    - name: Run the gate
      id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        WORDS: ${{ inputs.command }} ${{ inputs.args }}
      run: |
        results="$RUNNER_TEMP/results"
        # Split as a shell would, but never evaluated: an input may hold a tag's or a branch's name.
        split='import os, shlex, sys; os.execv(sys.argv[1], [sys.argv[1], *shlex.split(os.environ["WORDS"]), *sys.argv[2:]])'
        code=0
        python3 -c "$split" "$RUNNER_TEMP/gate/bin/field-test" --results "$results" || code=$?
        printf 'exit-code=%s\nresults=%s\n' "$code" "$results" >> "$GITHUB_OUTPUT"
        exit "$code"

    - name: Upload the results
      if: always() && inputs.artifact != '' && steps.gate.outputs.results != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.gate.outputs.results }}
        include-hidden-files: true
        if-no-files-found: ignore
