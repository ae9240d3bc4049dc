spec: 1
server: {name: split}
tools:
  ping: {effect: read}
