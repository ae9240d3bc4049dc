# The tools of specs/gitea, written by hand and with no import.
spec: 1

server:
  name: gitea
  description: Repositories and issues on a Gitea server.
  lean: true
  max_result_bytes: 50000

env:
  GITEA_URL: {type: string, description: "Where Gitea is, such as https://git.example.com."}
  GITEA_TOKEN: {type: secret, description: An access token that may read repositories and write issues.}

upstreams:
  gitea:
    url: "{GITEA_URL}/api/v1"
    auth: {bearer: GITEA_TOKEN}

types:
  State: {enum: [open, closed]}

entities:
  Repository:
    prefix: repo
    id:
      owner: {type: string, from: owner.login}
      name: string
    find: search_repositories
    fields:
      full_name: string
      description: {type: untrusted_text, maxLength: 200}
      open_issues: {type: integer, from: open_issues_count}
    http: GET /repos/{owner}/{name}

  Issue:
    prefix: issue
    id:
      owner: {type: string, from: repository.owner}
      repo: {type: string, from: repository.name}
      number: integer
    find: search_issues
    fields:
      title: {type: untrusted_text, maxLength: 200}
      body: untrusted_text
      state: State
      author: {type: string, from: user.login}
      labels: {type: array, items: {type: string, from: name}}
      comments: integer
    http: GET /repos/{owner}/{repo}/issues/{number}

  Comment:
    prefix: comment
    id: {id: integer}
    find: list_comments
    fields:
      author: {type: string, from: user.login}
      body: untrusted_text
      written: {type: time, from: created_at}
    http: {}

errors:
  archived:
    message: The repository is archived, so nothing in it can change.
    hint: Tell the user. Only an owner can unarchive it.

tools:
  search_repositories:
    description: Finds repositories by name. Returns each with its handle.
    requests:
      - Which repositories do we have?
    effect: read
    lists: {entity: Repository, total: true}
    input:
      text: {type: string, maxLength: 100, optional: true, description: Part of the name.}
    http:
      call: GET /repos/search
      query: {q: "{text}", sort: id}
      result: data
      paging: {page: page, size: limit, total: header X-Total-Count}

  search_issues:
    description: Finds a repository's issues, newest first. Returns each with its handle and version.
    requests:
      - Which bugs are still open in this repository?
      - Has anyone reported this problem before?
      - Find the bugs that were reported this week.
    effect: read
    lists: {entity: Issue, total: true}
    input:
      repository: {handle: Repository, description: Where to look.}
      text: {type: string, maxLength: 100, optional: true, description: Words in the title or the body.}
      state: {type: State, default: open, description: Only issues in this state.}
    http:
      call: GET /repos/{repository.owner}/{repository.name}/issues
      query: {q: "{text}", type: issues}
      paging: {page: page, size: limit, total: header X-Total-Count}

  get_issue:
    description: Reads one issue. Returns it with the version that edit_issue takes.
    effect: read
    target: Issue
    http: GET /repos/{issue.owner}/{issue.repo}/issues/{issue.number}

  list_comments:
    description: Returns an issue's comments, oldest first.
    requests:
      - Show me the comments, oldest first.
    effect: read
    lists: Comment
    input:
      issue: {handle: Issue, description: The issue that they are on.}
    http: GET /repos/{issue.owner}/{issue.repo}/issues/{issue.number}/comments

  list_attachments:
    description: Returns the name and size of each file on an issue.
    effect: read
    target: Issue
    output:
      files:
        type: array
        from: .
        maxItems: 100
        items: {properties: {name: {type: untrusted_text, maxLength: 200}, size: integer}}
    http: GET /repos/{issue.owner}/{issue.repo}/issues/{issue.number}/assets

  create_issue:
    description: Opens an issue and returns it. Everyone who watches the repository is told.
    requests:
      - Open an issue, so that everyone who watches knows.
    effect: notify
    creates: Issue
    input:
      repository: {handle: Repository, description: Where to open it.}
      title: {type: string, minLength: 1, maxLength: 200, description: The problem in one line.}
      body: {type: string, maxLength: 10000, optional: true, description: "The details, as Markdown."}
    errors: [archived]
    http:
      call: POST /repos/{repository.owner}/{repository.name}/issues
      errors: {423: archived}

  edit_issue:
    description: Changes an issue's title or body, and returns the issue. Everyone who sees the issue can read the new text.
    requests:
      - Change the title of this issue.
    effect: notify
    updates: Issue
    input:
      title: {type: string, minLength: 1, maxLength: 200, optional: true, description: A new title.}
      body: {type: string, maxLength: 10000, optional: true, description: "A new body, as Markdown."}
    http: PATCH /repos/{issue.owner}/{issue.repo}/issues/{issue.number}

  attach_file:
    description: Adds a file to an issue, and returns its name and size. Everyone who sees the issue can fetch it.
    requests:
      - Attach this crash log.
    effect: notify
    target: Issue
    input:
      name: {type: string, minLength: 1, maxLength: 100, description: "The file's name, such as crash.log."}
      file: {type: bytes, maxBytes: 1000000, description: Its content.}
    output: {name: string, size: integer}
    errors: [archived]
    http:
      call: POST /repos/{issue.owner}/{issue.repo}/issues/{issue.number}/assets
      body_type: multipart
      body: {attachment: "{file}"}
      files: {attachment: "{name}"}
      errors: {423: archived}

  comment_on_issue:
    description: Adds a comment to an issue, and returns the issue. Everyone who takes part in it is told.
    effect: notify
    target: Issue
    summary: Comment on {issue}
    input:
      text: {type: string, minLength: 1, maxLength: 10000, description: "The comment, as Markdown."}
    errors: [archived]
    http:
      call: POST /repos/{issue.owner}/{issue.repo}/issues/{issue.number}/comments
      body: {body: "{text}"}
      errors: {423: archived}

  close_issue:
    description: Closes an issue and returns it. Everyone who takes part in it is told.
    requests:
      - Close this issue.
    effect: notify
    routine: {budget: {per: 1h, calls: 10}} # it sends none of the model's words, and can be undone
    target: Issue
    http:
      call: PATCH /repos/{issue.owner}/{issue.repo}/issues/{issue.number}
      body: {state: closed}

  delete_issue:
    description: Deletes an issue and its comments for good. close_issue is the one that keeps them.
    requests:
      - Delete this issue for good.
    effect: delete
    target: Issue
    http: DELETE /repos/{issue.owner}/{issue.repo}/issues/{issue.number}
