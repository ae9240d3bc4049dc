# yaml-language-server: $schema=../spec.schema.json
# Issues of one Gitea, for an agent. It needs no Rust:
#   GITEA_URL=https://git.example.com GITEA_TOKEN=… mcp-codegen serve gitea
# `imported/` is made from the OpenAPI document of Gitea 1.25, © The Gitea Authors, under the MIT licence.
spec: 1

server: {name: gitea, description: Repositories and issues on a Gitea server., lean: true, max_result_bytes: 50000}

env:
  GITEA_URL: {type: string, description: "Where Gitea is, such as https://git.example.com."}
  GITEA_TOKEN: {type: secret, description: An access token that may read repositories and write issues.}

upstreams:
  gitea: {url: "{GITEA_URL}/api/v1", auth: {bearer: GITEA_TOKEN}}
