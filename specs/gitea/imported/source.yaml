# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.
imported_from:
  purpose: binding
  selection:
    tag: []
    operation: [repoSearch]
    all: false
