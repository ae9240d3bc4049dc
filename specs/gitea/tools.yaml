# yaml-language-server: $schema=../spec.schema.json
x-title: &title {minLength: 1, maxLength: 200, description: The problem in one line.}
x-body: &body {maxLength: 10000, description: "The details, as Markdown."}

entities:
  Repository:
    operation: GET /repos/{owner}/{repo}
    prefix: repo
    id: [owner: {from: owner.login}, name]
    find: search_repositories
    show: [full_name, description: {maxLength: 200}, open_issues: {from: open_issues_count}]
  Issue:
    operation: GET /repos/{owner}/{repo}/issues/{index}
    prefix: issue
    id: [owner: {from: repository.owner}, repo: {from: repository.name}, number]
    find: search_issues
    show: [title: {maxLength: 200}, body, state, author: {from: user.login}, labels: [name], comments]

tools:
  search_repositories:
    operation: GET /repos/search
    description: Finds repositories by name. Returns each with its handle.
    requests: ["Which repositories do we have?"]
    effect: read
    lists: Repository
    input: [text: {from: q, maxLength: 100, description: Part of the name.}]
    fixed: {sort: id}
    http: {paging: {total: header X-Total-Count}}
  search_issues:
    operation: GET /repos/{owner}/{repo}/issues
    description: Finds a repository's issues, newest first. Returns each with its handle and version.
    requests: ["Which bugs are still open in this repository?", "Has anyone reported this problem before?",
      Find the bugs that were reported this week.]
    effect: read
    lists: Issue
    input: [repository: {handle: Repository}, text: {from: q, maxLength: 100}, state: {default: open}]
    fixed: {type: issues}
  get_issue:
    operation: GET /repos/{owner}/{repo}/issues/{index}
    description: Reads one issue. Returns it with the version that edit_issue takes.
    effect: read
    target: Issue
  list_comments:
    operation: GET /repos/{owner}/{repo}/issues/{index}/comments
    description: Returns an issue's comments, oldest first.
    requests: ["Show me the comments, oldest first."]
    effect: read
    lists: true
    input: [issue: {handle: Issue}]
    show: [author: {from: user.login}, body, written: {from: created_at, type: time}]
  list_attachments:
    operation: GET /repos/{owner}/{repo}/issues/{index}/assets
    description: Returns the name and size of each file on an issue.
    effect: read
    target: Issue
    show: [files: {from: items, maxItems: 100, fields: [name: untrusted_text, size]}]
  create_issue:
    operation: POST /repos/{owner}/{repo}/issues
    description: Opens an issue and returns it. Everyone who watches the repository is told.
    requests: ["Open an issue, so that everyone who watches knows."]
    effect: notify
    creates: Issue
    input: [repository: {handle: Repository}, title: *title, body: *body]
  edit_issue:
    operation: PATCH /repos/{owner}/{repo}/issues/{index}
    description: Changes an issue's title or body, and returns the issue. Everyone who sees the issue can read the new text.
    requests: [Change the title of this issue.]
    effect: notify
    updates: Issue
    input: [title: *title, body: *body]
  attach_file:
    operation: POST /repos/{owner}/{repo}/issues/{index}/assets
    description: Adds a file to an issue, and returns its name and size. Everyone who sees the issue can fetch it.
    requests: [Attach this crash log.]
    effect: notify
    target: Issue
    input: [name: {from: attachment_name, optional: false}, file: {from: attachment}]
    show: [name, size]
  comment_on_issue:
    operation: POST /repos/{owner}/{repo}/issues/{index}/comments
    description: Adds a comment to an issue, and returns the issue. Everyone who takes part in it is told.
    effect: notify
    target: Issue
    summary: Comment on {issue}
    input: [text: {from: body, optional: false, maxLength: 10000, description: "The comment, as Markdown."}]
  close_issue:
    operation: PATCH /repos/{owner}/{repo}/issues/{index}
    description: Closes an issue and returns it. Everyone who takes part in it is told.
    requests: [Close this issue.]
    effect: notify
    routine: {budget: {per: 1h, calls: 10}} # it sends none of the model's words, and can be undone
    target: Issue
    fixed: {state: closed}
  delete_issue:
    operation: DELETE /repos/{owner}/{repo}/issues/{index}
    description: Deletes an issue and its comments for good. close_issue is the one that keeps them.
    requests: [Delete this issue for good.]
    effect: delete
    target: Issue
