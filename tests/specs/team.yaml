# Its contract tests need members and their accounts.
spec: 1
server: {name: team}
permissions: {read: See notes., write: Change notes.}
roles: {reader: [read]}

env:
  API_URL: string

upstreams:
  api: {url: "{API_URL}", auth: {personal: key}}

tools:
  look: {description: Returns the notes., effect: read, permission: read, http: GET /notes}
  clear: {description: Deletes every note., effect: delete, permission: write, http: DELETE /notes}
