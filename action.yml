name: oapc
description: Check, test, compare, prove and benchmark an Open Agent Passport

inputs:
  path:
    description: A level's folder. For `check`, `fmt` and `test`, any folder or file will do.
    default: .
  run:
    description: What to run, out of check, fmt, test, diff, prove and bench.
    default: check fmt test diff prove bench
  strict:
    description: Whether warnings fail (true or false).
    default: "true"
  passport:
    description: The passport that `diff` compares. By default that of the level at `path`.
    default: ""
  base:
    description: The commit that `diff` compares with. Without one, `diff` is skipped.
    default: ${{ github.event.pull_request.base.sha }}
  fail-on:
    description: Which change makes `diff` fail (looser, stricter or any).
    default: looser
  python-version:
    description: The Python that runs oapc. The job's own is left as it is.
    default: "3.12"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - name: Install oapc
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/oapc"
        "$RUNNER_TEMP/oapc/bin/python" -m pip install --quiet \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"

    # Inputs reach the script only as variables, so none can be run as code.
    - name: Run oapc
      shell: bash
      env:
        TARGET: ${{ inputs.path }}
        COMMANDS: ${{ inputs.run }}
        STRICT: ${{ inputs.strict }}
        PASSPORT: ${{ inputs.passport }}
        BASE: ${{ inputs.base }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        PATH="$RUNNER_TEMP/oapc/bin:$PATH"
        refuse() { echo "::error::$1"; exit 2; }
        summary() { oapc "$1" --format markdown "${@:2}" | tee -a "$GITHUB_STEP_SUMMARY"; }

        case "$STRICT" in
          true) strict=(--strict) ;;
          false) strict=() ;;
          *) refuse "strict must be true or false" ;;
        esac
        read -ra commands <<< "${COMMANDS//[,$'\n']/ }"
        [[ ${#commands[@]} -gt 0 ]] || refuse "run names no command"

        status=0
        for command in "${commands[@]}"; do
          case "$command" in
            check) oapc check "${strict[@]}" --format github -- "$TARGET" ;;
            fmt) oapc fmt --diff -- "$TARGET" ;;
            test | prove) oapc "$command" -- "$TARGET" ;;
            bench) summary bench --level="$TARGET" ;;
            diff)
              if [[ -z $BASE ]]; then
                echo "::notice::There is no base commit, so diff is skipped"
              elif git cat-file -e --end-of-options "$BASE^{commit}" 2> /dev/null ||
                git fetch --quiet --depth 1 --end-of-options origin "$BASE"; then
                summary diff --git="$BASE" --fail-on="$FAIL_ON" -- "${PASSPORT:-$TARGET}"
              else
                refuse "the base commit cannot be fetched: check out with fetch-depth 0"
              fi
              ;;
            *) refuse "run may name only check, fmt, test, diff, prove and bench" ;;
          esac || status=$?
        done
        exit "$status"
