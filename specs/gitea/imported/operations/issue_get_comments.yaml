# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.
imported_operations:
  "GET /repos/{owner}/{repo}/issues/{index}/comments":
    name: issue_get_comments
    description: List all comments on an issue.
    effect: read
    input:
      owner: {type: string, description: owner of the repo}
      repo: {type: string, description: name of the repo}
      index: {type: integer, description: index of the issue}
      since:
        type: string
        format: date-time
        optional: true
        description: if provided, only comments updated since the specified time are returned.
      before:
        type: string
        format: date-time
        optional: true
        description: if provided, only comments updated before the provided time are returned.
    output:
      items: {type: array, items: Comment, from: "."}
    toolset: issue
    errors: {no_such_record: no_such_record}
    http: {call: "GET /repos/{owner}/{repo}/issues/{index}/comments", errors: {"404": no_such_record}}
    id: issueGetComments
