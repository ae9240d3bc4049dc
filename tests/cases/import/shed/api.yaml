swagger: "2.0"
info: {title: Shed, version: "1"}
host: shed.example.com
securityDefinitions:
  password: {type: basic}
  token: {type: apiKey, in: header, name: Authorization, description: "Write `Bearer`, then the token."}
security: [{password: []}, {token: []}]
paths:
  /tools: {$ref: parts/tools.yaml}
  /tools/{tool}/lend:
    post: {$ref: parts/lend.yaml}
responses:
  Missing: {description: The shed has no such tool.}
