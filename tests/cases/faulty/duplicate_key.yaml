spec: 1
server: {name: twice}
tools:
  ping:
    effect: read
    effect: delete
  ping: {effect: read}
