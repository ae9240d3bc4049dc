# yaml-language-server: $schema=../../spec.schema.json
tools:
  get_health:
    effect: read
    unreviewed: true
    toolset: staff
    http: GET /health
    x-source: getHealth
