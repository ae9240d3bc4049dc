spec: 1
server: {name: api, rate_limits: {reads: 100000, writes: 100000, previews: 100000}}
env: {API_URL: string, API_TOKEN: secret}

permissions: {read: See notes., write: Change notes.}
roles: {reader: [read], editor: [read, write]}

upstreams:
  api: {url: "{API_URL}", auth: {bearer: API_TOKEN}, shared_data: true}

tools:
  look: {effect: read, permission: read, http: GET /notes}
  jot: {effect: silent_write, permission: write, input: {text: string}, http: POST /notes}
  clear: {effect: delete, permission: write, approval: confirm, http: DELETE /notes}
