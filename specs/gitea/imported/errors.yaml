# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.
imported_errors:
  unprocessable:
    message: APIValidationError is error format response related to input validation
    hint: Correct the arguments, and call again.
  no_such_record:
    message: APINotFound is a not found empty response
    hint: Look the id up; it cannot be guessed.
  forbidden:
    message: APIForbiddenError is a forbidden error response
    hint: Tell the user. No other call gets around this.
  precondition_failed:
    message: APIError is error format response
    hint: Read the present state before trying again.
  http_423:
    message: APIRepoArchivedError is an error that is raised when an archived repo should be modified
    hint: Tell the user.
  no_such_record2:
    message: APIError is error format response
    hint: Look the id up; it cannot be guessed.
