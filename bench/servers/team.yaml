spec: 1
server: {name: team}
env: {API_URL: string, API_TOKEN: secret}
permissions: {use: Use it.}
roles: {member: [use]}

upstreams:
  shared: {url: "{API_URL}", auth: {bearer: API_TOKEN}, shared_data: true}
  own: {url: "{API_URL}", auth: {personal: key}}

x-input: &input {text: {type: string, maxLength: 100000}}

tools:
  look_as_me: {effect: read, permission: use, http: {call: GET /notes, upstream: own}}
  jot: {effect: silent_write, permission: use, input: *input, http: {call: POST /notes, upstream: shared}}
  send: {effect: notify, permission: use, approval: confirm, input: *input, http: {call: POST /notes, upstream: shared}}
  nudge:
    effect: notify
    permission: use
    routine: {budget: {per: 1h, calls: 1000000}}
    input: {number: integer}
    http: {call: POST /notes, upstream: shared}
