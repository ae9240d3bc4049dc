# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.
imported_operations:
  "POST /repos/{owner}/{repo}/issues/{index}/comments":
    name: issue_create_comment
    description: Add a comment to an issue.
    effect: notify
    input:
      owner: {type: string, description: owner of the repo}
      repo: {type: string, description: name of the repo}
      index: {type: integer, description: index of the issue}
      body: {type: string, optional: true, description: "Required, unless the whole body is left out."}
    output: Comment
    toolset: issue
    errors: {forbidden: forbidden, no_such_record: no_such_record, http_423: http_423}
    http:
      call: POST /repos/{owner}/{repo}/issues/{index}/comments
      body_requires: [body]
      errors: {"403": forbidden, "404": no_such_record, "423": http_423}
    id: issueCreateComment
