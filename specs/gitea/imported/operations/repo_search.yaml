# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.
imported_operations:
  GET /repos/search:
    name: repo_search
    description: Search for repositories.
    effect: read
    input:
      q: {type: string, optional: true, description: keyword}
      topic: {type: boolean, optional: true, description: Limit search to repositories with keyword as topic}
      includeDesc: {type: boolean, optional: true, description: include search of keyword within repository description}
      uid:
        type: integer
        optional: true
        description: search only for repos that the user with the given id owns or contributes to
      priority_owner_id: {type: integer, optional: true, description: repo owner to prioritize in the results}
      team_id: {type: integer, optional: true, description: search only for repos that belong to the given team id}
      starredBy:
        type: integer
        optional: true
        description: search only for repos that the user with the given id has starred
      private:
        type: boolean
        optional: true
        description: include private repositories this user has access to (defaults to true)
      is_private:
        type: boolean
        optional: true
        description: show only pubic, private or all repositories (defaults to all)
      template:
        type: boolean
        optional: true
        description: include template repositories this user has access to (defaults to true)
      archived:
        type: boolean
        optional: true
        description: show only archived, non-archived or all repositories (defaults to all)
      mode:
        type: string
        optional: true
        description: type of repository to search for. Supported values are "fork", "source", "mirror" and "collaborative"
      exclusive:
        type: boolean
        optional: true
        description: if `uid` is given, search only for repos that the user owns
      sort:
        type: string
        optional: true
        description: sort repos by attribute. Supported values are "alpha", "created", "updated", "size", "git_size", "lfs_size", "stars", "forks" and "id". Default is "alpha"
      order:
        type: string
        optional: true
        description: sort order, either "asc" (ascending) or "desc" (descending). Default is "asc", ignored if "sort" is not specified.
      page: {type: integer, optional: true, description: page number of results to return (1-based)}
      limit: {type: integer, optional: true, description: page size of results}
    output: SearchResults
    toolset: repository
    errors: {unprocessable: unprocessable}
    http: {call: GET /repos/search, errors: {"422": unprocessable}}
    id: repoSearch
    page: {result: data, paging: {page: page, size: limit}, arguments: [page, limit]}
