name: taintlint
description: Check Kubernetes tolerations and selectors against the node taints declared in the repository
branding:
  icon: crosshair
  color: blue

inputs:
  path:
    description: The files and folders to check, one to a line
    default: .
  nodes:
    description: Where to take the node pools from, one path to a line
    default: ""
  config:
    description: The configuration file, if it is not the nearest .taintlint.yaml
    default: ""
  fail-on:
    description: The lowest level that fails the step (error, warning or never)
    default: error
  since:
    description: Report only what is new since this revision. On a pull request the default is its base; `none` reports everything
    default: ""
  sarif-file:
    description: Also write a SARIF report to this path
    default: ""
  matrix:
    description: Add the grid of workloads and pools to the job summary
    default: "false"
  binary:
    description: A taintlint binary to use, in place of building one
    default: ""

outputs:
  errors:
    description: The number of errors
    value: ${{ steps.lint.outputs.errors }}
  warnings:
    description: The number of warnings
    value: ${{ steps.lint.outputs.warnings }}
  notes:
    description: The number of notes
    value: ${{ steps.lint.outputs.notes }}
  undecided:
    description: The number of workloads that got no verdict
    value: ${{ steps.lint.outputs.undecided }}
  skipped:
    description: The number of files that were not checked in full
    value: ${{ steps.lint.outputs.skipped }}

runs:
  using: composite
  steps:
    - id: source
      if: inputs.binary == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh" key
    - if: inputs.binary == ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/taintlint
        key: taintlint-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.key }}
    - if: inputs.binary == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"
    - id: lint
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/lint.sh"
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_NODES: ${{ inputs.nodes }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_MATRIX: ${{ inputs.matrix }}
        INPUT_BINARY: ${{ inputs.binary }}
