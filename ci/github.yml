name: review
on:
  pull_request: {types: [opened, reopened, synchronize, edited]}
  issue_comment: {types: [created]}
  merge_group: # Passes at once, since each pull request has passed before it is queued.
  push: {branches: [main, master]} # Only fills the cache, which pull requests cannot do for each other.
permissions:
  contents: read # With `write`, the thread of a fixed finding is also resolved.
  pull-requests: write
  actions: write
jobs:
  review:
    # A push reviews nothing, so it must not pass under the required check's name.
    name: ${{ github.event_name == 'push' && 'cache' || 'review' }}
    if: github.event_name != 'issue_comment' || (github.event.issue.pull_request && startsWith(github.event.comment.body, '/diff-review'))
    concurrency: review-${{ github.event.pull_request.number || github.run_id }}
    runs-on: ubuntu-latest
    steps:
      - {uses: actions/checkout@v7, with: {fetch-depth: 0}}
      - uses: OWNER/diff-review@main
        with:
          api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          install-only: ${{ github.event_name == 'push' }}
