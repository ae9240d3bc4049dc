spec: 1
server: {name: colon}
tools:
  ping:
    description: Note: this needs quotes
    effect: read
