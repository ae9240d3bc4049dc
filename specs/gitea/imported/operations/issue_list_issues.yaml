# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.
imported_operations:
  "GET /repos/{owner}/{repo}/issues":
    name: issue_list_issues
    description: List a repository's issues.
    effect: read
    input:
      owner: {type: string, description: owner of the repo}
      repo: {type: string, description: name of the repo}
      state: {enum: [closed, open, all], optional: true, description: whether issue is open or closed}
      labels:
        type: string
        optional: true
        description: comma separated list of labels. Fetch only issues that have any of this labels. Non existent labels are discarded
      q: {type: string, optional: true, description: search string}
      type: {enum: [issues, pulls], optional: true, description: filter by type (issues / pulls) if set}
      milestones:
        type: string
        optional: true
        description: comma separated list of milestone names or ids. It uses names and fall back to ids. Fetch only issues that have any of this milestones. Non existent milestones are discarded
      since:
        type: string
        format: date-time
        optional: true
        description: Only show items updated after the given time. This is a timestamp in RFC 3339 format
      before:
        type: string
        format: date-time
        optional: true
        description: Only show items updated before the given time. This is a timestamp in RFC 3339 format
      created_by: {type: string, optional: true, description: Only show items which were created by the given user}
      assigned_by: {type: string, optional: true, description: Only show items for which the given user is assigned}
      mentioned_by: {type: string, optional: true, description: Only show items in which the given user was mentioned}
      page: {type: integer, optional: true, description: page number of results to return (1-based)}
      limit: {type: integer, optional: true, description: page size of results}
    output:
      items: {type: array, items: Issue, from: "."}
    toolset: issue
    errors: {no_such_record: no_such_record}
    http: {call: "GET /repos/{owner}/{repo}/issues", errors: {"404": no_such_record}}
    id: issueListIssues
    page: {paging: {page: page, size: limit}, arguments: [page, limit]}
