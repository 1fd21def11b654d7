name: diff-review
description: Blind, grounded review of a pull request, as a required check.
branding:
  icon: eye
  color: gray-dark

inputs:
  api-key:
    description: The model's API key.
    required: false
  model:
    description: PROVIDER/NAME.
    default: anthropic/sonnet
  base-url:
    description: The model server's address, for the chat provider or a gateway.
    required: false
  github-token:
    description: Reads and writes the pull request's comments.
    default: ${{ github.token }}
  forge-account:
    description: The account that a GitHub App's token writes as, such as my-app[bot].
    required: false
  state-secret:
    description: Signs the state in the summary comment. By default the API key does.
    required: false
  releases:
    description: Where the program's releases are. By default, those of the Action's own repository.
    required: false
  install-only:
    description: If true, nothing is reviewed. On the default branch, that fills the cache for every pull request.
    default: "false"

runs:
  using: composite
  steps:
    # A run that a comment starts is not a check on the pull request, so it repeats the run that is.
    - if: github.event_name == 'issue_comment'
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.github-token }}
        NUMBER: ${{ github.event.issue.number }}
      run: '"$GITHUB_ACTION_PATH/ci/rerun.sh"'

    # Each pull request has passed before it enters a merge queue, so nothing is done there.
    - id: release
      if: github.event_name != 'issue_comment' && github.event_name != 'merge_group'
      shell: bash
      env:
        RELEASES: ${{ inputs.releases }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: |
        if [ -z "$RELEASES" ] && [ -n "$ACTION_REPOSITORY" ]; then
          RELEASES=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases
        fi
        status=0
        "$GITHUB_ACTION_PATH/install.sh" --no-hook --no-build --prefix "$RUNNER_TEMP/diff-review" \
          --releases "$RELEASES" --ref "$ACTION_REF" || status=$?
        [ "$status" = 3 ] || exit "$status"
        echo "missing=true" >>"$GITHUB_OUTPUT"

    # Only a build is cached: the sources decide what it holds, but not which release is the latest.
    - id: source
      if: steps.release.outputs.missing == 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.* src agents hooks suite -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >>"$GITHUB_OUTPUT"

    - id: restore
      if: steps.release.outputs.missing == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/diff-review
        key: diff-review-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}

    - if: steps.release.outputs.missing == 'true' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh" --no-hook --from-source --prefix "$RUNNER_TEMP/diff-review"'

    # Saved now, because a blocking review fails the job.
    - if: steps.release.outputs.missing == 'true' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/diff-review
        key: ${{ steps.restore.outputs.cache-primary-key }}

    - if: github.event_name != 'issue_comment' && github.event_name != 'merge_group' && inputs.install-only != 'true'
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        DIFF_REVIEW_API_KEY: ${{ inputs.api-key }}
        DIFF_REVIEW_STATE_SECRET: ${{ inputs.state-secret || inputs.api-key }}
        DIFF_REVIEW_FORGE_ACCOUNT: ${{ inputs.forge-account }}
        DIFF_REVIEW_MODEL: ${{ inputs.model }}
        DIFF_REVIEW_BASE_URL: ${{ inputs.base-url }}
        HEAD_SHA: ${{ github.event.pull_request.head.sha }}
      run: |
        program=$RUNNER_TEMP/diff-review/bin/diff-review
        [ -n "$HEAD_SHA" ] || exec "$program" --format github
        git cat-file -e "$HEAD_SHA" 2>/dev/null || git fetch --quiet origin "$HEAD_SHA"
        exec "$program" post --format github
