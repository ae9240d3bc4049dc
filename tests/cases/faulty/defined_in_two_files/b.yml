server: {name: other}
tools:
  ping: {effect: read}
