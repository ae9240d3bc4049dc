spec: 1
server: {name: gitea, description: Repositories and issues on the team's Gitea.}

permissions: {read: See your repositories., write: Comment in your name.}
roles: {reader: [read], editor: [read, write]}

env:
  GITEA_URL: {type: string, description: Where Gitea is.}
  GITEA_CLIENT_ID: {type: string, description: The application through which people connect their accounts.}
  GITEA_CLIENT_SECRET: {type: secret, description: That application's secret.}

upstreams:
  gitea:
    url: "{GITEA_URL}/api/v1"
    auth:
      personal:
        oauth:
          authorize_url: "{GITEA_URL}/login/oauth/authorize"
          token_url: "{GITEA_URL}/login/oauth/access_token"
          client_id: "{GITEA_CLIENT_ID}"
          secret: GITEA_CLIENT_SECRET
          scope: read:repository write:issue

entities:
  Repository:
    prefix: repo
    id: {owner: {type: string, from: owner.login}, name: string}
    find: search_repositories
    fields: {full_name: string, private: boolean}
    http: GET /repos/{owner}/{name}

tools:
  search_repositories:
    description: Finds the repositories that the user can see. Returns each with its handle.
    effect: read
    permission: read
    lists: Repository
    http: {call: GET /repos/search, result: data, paging: {page: page, size: limit, total: header X-Total-Count}}
  comment_on_issue:
    description: Adds a comment to an issue. Everyone who takes part in it is told.
    effect: notify
    permission: write
    target: Repository
    input:
      issue: {type: integer, minimum: 1, description: The issue's number.}
      body: {type: string, maxLength: 10000, description: "The comment, as Markdown."}
    output: {id: integer}
    http: POST /repos/{repository.owner}/{repository.name}/issues/{issue}/comments
