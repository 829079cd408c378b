name: shadowlens
description: Annotate what a change breaks in a Python project, and leave out what was broken before.

inputs:
  since:
    description: >-
      The revision to compare with, from the point where HEAD forked from it. By default that is a pull request's base,
      the commit before a push to the default branch, or else the default branch.
    default: ""
  staged:
    description: Compare git's index with HEAD instead, for a job that makes a commit.
    default: "false"
  working-directory:
    description: A directory of the project to check.
    default: "."
  trust:
    description: Also run the checkers of the project's own environment, such as mypy, confined.
    default: "false"

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - run: sh "$GITHUB_ACTION_PATH/packaging/action.sh"
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_STAGED: ${{ inputs.staged }}
        INPUT_TRUST: ${{ inputs.trust }}
        BEFORE_PUSH: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
