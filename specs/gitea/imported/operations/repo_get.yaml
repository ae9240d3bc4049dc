# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.
imported_operations:
  "GET /repos/{owner}/{repo}":
    name: repo_get
    description: Get a repository.
    effect: read
    input:
      owner: {type: string, description: owner of the repo}
      repo: {type: string, description: name of the repo}
    output: Repository
    toolset: repository
    errors: {no_such_record: no_such_record}
    http: {call: "GET /repos/{owner}/{repo}", errors: {"404": no_such_record}}
    id: repoGet
