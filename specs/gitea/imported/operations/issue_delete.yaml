# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.
imported_operations:
  "DELETE /repos/{owner}/{repo}/issues/{index}":
    name: issue_delete
    description: Delete an issue.
    effect: delete
    input:
      owner: {type: string, description: owner of the repo}
      repo: {type: string, description: name of the repo}
      index: {type: integer, description: index of issue to delete}
    toolset: issue
    errors: {forbidden: forbidden, no_such_record: no_such_record}
    http: {call: "DELETE /repos/{owner}/{repo}/issues/{index}", errors: {"403": forbidden, "404": no_such_record}}
    id: issueDelete
