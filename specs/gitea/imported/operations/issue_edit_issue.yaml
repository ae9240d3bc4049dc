# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.
imported_operations:
  "PATCH /repos/{owner}/{repo}/issues/{index}":
    name: issue_edit_issue
    description: Edit an issue. If using deadline only the date will be taken into account, and time of day ignored.
    effect: notify
    input:
      owner: {type: string, description: owner of the repo}
      repo: {type: string, description: name of the repo}
      index: {type: integer, description: index of the issue to edit}
      assignee: {type: string, optional: true, description: deprecated}
      assignees: {type: array, items: string, optional: true}
      body: {type: string, optional: true}
      due_date: {type: string, format: date-time, optional: true}
      milestone: {type: integer, optional: true}
      ref: {type: string, optional: true}
      state: {type: string, optional: true}
      title: {type: string, optional: true}
      unset_due_date: {type: boolean, optional: true}
    output: Issue
    toolset: issue
    errors: {forbidden: forbidden, no_such_record: no_such_record, precondition_failed: precondition_failed}
    http:
      call: PATCH /repos/{owner}/{repo}/issues/{index}
      errors: {"403": forbidden, "404": no_such_record, "412": precondition_failed}
    id: issueEditIssue
