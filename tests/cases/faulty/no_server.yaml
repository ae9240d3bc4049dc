tools:
  ping: {effect: read}
