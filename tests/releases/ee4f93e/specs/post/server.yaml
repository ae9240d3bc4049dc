# yaml-language-server: $schema=../spec.schema.json
spec: 1

server:
  name: post
  lean: true
  max_result_bytes: 32000
  allow:
    undescribed-argument: The API has it so.

env:
  PATH:
    type: string
    optional: true
  HOME:
    type: string
    optional: true

upstreams:
  post:
    command: [test-upstream]
    env: {PATH: "{PATH}", HOME: "{HOME}"}
