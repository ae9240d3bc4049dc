# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.
imported_operations:
  "POST /repos/{owner}/{repo}/issues":
    name: issue_create_issue
    description: Create an issue. If using deadline only the date will be taken into account, and time of day ignored.
    effect: notify
    input:
      owner: {type: string, description: owner of the repo}
      repo: {type: string, description: name of the repo}
      assignee: {type: string, optional: true, description: deprecated}
      assignees: {type: array, items: string, optional: true}
      body: {type: string, optional: true}
      closed: {type: boolean, optional: true}
      due_date: {type: string, format: date-time, optional: true}
      labels: {type: array, items: integer, optional: true, description: list of label ids}
      milestone: {type: integer, optional: true, description: milestone id}
      ref: {type: string, optional: true}
      title: {type: string, optional: true, description: "Required, unless the whole body is left out."}
    output: Issue
    toolset: issue
    errors:
      forbidden: forbidden
      no_such_record: no_such_record
      precondition_failed: precondition_failed
      unprocessable: unprocessable
      http_423: http_423
    http:
      call: POST /repos/{owner}/{repo}/issues
      body_requires: [title]
      errors:
        "403": forbidden
        "404": no_such_record
        "412": precondition_failed
        "422": unprocessable
        "423": http_423
    id: issueCreateIssue
