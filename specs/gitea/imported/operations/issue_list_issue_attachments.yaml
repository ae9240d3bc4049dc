# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.
imported_operations:
  "GET /repos/{owner}/{repo}/issues/{index}/assets":
    name: issue_list_issue_attachments
    description: List issue's attachments.
    effect: read
    input:
      owner: {type: string, description: owner of the repo}
      repo: {type: string, description: name of the repo}
      index: {type: integer, description: index of the issue}
    output:
      items: {type: array, items: Attachment, from: "."}
    toolset: issue
    errors: {no_such_record: no_such_record2}
    http: {call: "GET /repos/{owner}/{repo}/issues/{index}/assets", errors: {"404": no_such_record}}
    id: issueListIssueAttachments
