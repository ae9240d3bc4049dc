# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.
imported_operations:
  "POST /repos/{owner}/{repo}/issues/{index}/assets":
    name: issue_create_issue_attachment
    description: Create an issue attachment.
    effect: notify
    input:
      owner: {type: string, description: owner of the repo}
      repo: {type: string, description: name of the repo}
      index: {type: integer, description: index of the issue}
      name: {type: string, optional: true, description: name of the attachment}
      attachment: {type: bytes, maxBytes: 1000000, description: attachment to upload}
      attachment_name:
        type: string
        maxLength: 255
        optional: true
        description: The name of the file `attachment`, with its extension.
    output: Attachment
    toolset: issue
    errors:
      bad_request: {message: APIError is error format response, hint: "Correct the arguments, and call again."}
      no_such_record: no_such_record2
      http_413: {message: APIError is error format response, hint: Tell the user.}
      unprocessable: unprocessable
      http_423: http_423
    http:
      call: POST /repos/{owner}/{repo}/issues/{index}/assets
      query: {name: "{name}"}
      body_type: multipart
      files: {attachment: "{attachment_name}"}
      errors: {"400": bad_request, "404": no_such_record, "413": http_413, "422": unprocessable, "423": http_423}
    id: issueCreateIssueAttachment
