# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.
imported_operations:
  "GET /repos/{owner}/{repo}/issues/{index}":
    name: issue_get_issue
    description: Get an issue.
    effect: read
    input:
      owner: {type: string, description: owner of the repo}
      repo: {type: string, description: name of the repo}
      index: {type: integer, description: index of the issue to get}
    output: Issue
    toolset: issue
    errors: {no_such_record: no_such_record}
    http: {call: "GET /repos/{owner}/{repo}/issues/{index}", errors: {"404": no_such_record}}
    id: issueGetIssue
