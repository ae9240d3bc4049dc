name: MCP tools
on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  review:
    runs-on: ubuntu-latest
    env:
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # diff needs the merge base
          persist-credentials: false
      - run: cargo run -p mcp-codegen --no-default-features -- check --format github
      - run: cargo run -p mcp-codegen --no-default-features -- lint --format github
        if: ${{ !cancelled() }}
      - run: cargo run -p mcp-codegen --no-default-features -- diff --base "$BASE" --format github
        if: ${{ !cancelled() }}
      - name: Write the comment
        if: ${{ !cancelled() }}
        run: cargo run -p mcp-codegen --no-default-features -- diff --base "$BASE" --format markdown | tee comment.md >> "$GITHUB_STEP_SUMMARY"
      - name: Post it
        # The token of a fork's pull request cannot write.
        if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        run: gh pr comment "$NUMBER" --body-file comment.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
