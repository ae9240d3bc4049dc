name: MCP tools
on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  pull_request_review:
    types: [submitted, edited, dismissed]

permissions:
  actions: write # to run a failed job again after an acceptance
  contents: read
  pull-requests: write

jobs:
  review:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # diff needs the merge base
          persist-credentials: false
      - run: |
          cargo install --locked --no-default-features --debug --path mcp-codegen
          mcp-codegen check --format github
          mcp-codegen lint --format github
      - name: Comment on the change, and fail on risk until a reviewer accepts it
        if: ${{ !cancelled() }}
        env:
          TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          AUTHOR: ${{ github.event.pull_request.user.login }}
          BASE: ${{ github.event.pull_request.base.ref }}
          HEAD: ${{ github.event.pull_request.head.sha }}
        run: |
          api() { curl -fsSg -H "Authorization: Bearer $TOKEN" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1" "${@:2}"; }
          list() {
            for page in {1..30}; do
              api "$1?per_page=100&page=$page" | jq -ce '.[]' || break
            done
          }

          # An acceptance is the line `/accept ID` in a review by someone else who may write to the repository.
          diff=(mcp-codegen diff --base "origin/$BASE" --deny-risky)
          while read -r reviewer id; do
            permission=$(api "collaborators/$reviewer/permission" | jq -r .permission) || continue
            if [[ $permission == write || $permission == admin ]]; then diff+=(--accept "$id"); fi
          done < <(list "pulls/$NUMBER/reviews" | jq -r '
            select(.user.login != env.AUTHOR and (.state == "APPROVED" or .state == "COMMENTED"))
            | .user.login + " " + (.body // "" | split("\n")[] | capture("^/accept (?<id>[0-9a-f]{32})\\s*$").id)')

          comment=$RUNNER_TEMP/comment.md
          "${diff[@]}" --format markdown --links "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_SHA" >"$comment" || true
          cat "$comment" >>"$GITHUB_STEP_SUMMARY"
          export MARK='<!-- mcp-codegen diff -->'
          earlier=$(list "issues/$NUMBER/comments" | jq -s '
            map(select(.user.login == "github-actions[bot]" and (.body | endswith(env.MARK)))) | last.id // empty')
          post=("issues/$NUMBER/comments")
          if [[ $earlier ]]; then post=("issues/comments/$earlier" -X PATCH); fi
          if [[ $earlier ]] || ! grep -qx '### No changes' "$comment"; then
            # The token of a fork's pull request cannot write. The job's summary has the same text.
            jq -Rs '{body: (. + "\n" + env.MARK)}' "$comment" | api "${post[@]}" --json @- -o /dev/null ||
              echo "::warning::The comment could not be posted."
          fi

          # The log has every change in full. This line keeps a runner from taking any of it for a command.
          echo "::stop-commands::$(openssl rand -hex 16 | tee "$RUNNER_TEMP/resume")"
          "${diff[@]}" || true
          echo "::$(cat "$RUNNER_TEMP/resume")::"
          "${diff[@]}" --format github

          # The run for a review does not replace the pull request's own, which would stay red.
          if [[ $GITHUB_EVENT_NAME == pull_request_review ]]; then
            failed=$(api "actions/runs?event=pull_request&head_sha=$HEAD&per_page=100" | jq '
              first(.workflow_runs[] | select(.name == env.GITHUB_WORKFLOW)) | select(.conclusion == "failure").id')
            [[ ! $failed ]] || api "actions/runs/$failed/rerun-failed-jobs" -X POST -o /dev/null ||
              echo "::warning::The pull request's failed run could not be started again. Re-run it by hand."
          fi
