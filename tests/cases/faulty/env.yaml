spec: 1
server: {name: faulty}
env:
  api_key: secret
  HOSTS: {type: array, items: string}
  PASSWORD: {type: secret, default: hunter2}
  WORKERS: {type: integer, minimum: 1, default: 0}
tools:
  ping: {description: Answers., effect: read}
