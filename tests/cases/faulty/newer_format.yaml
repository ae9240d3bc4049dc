spec: 2
server: {name: future}
gadgets: {}
