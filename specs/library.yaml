# A server that is moving away from rmcp's macros, one tool at a time.
spec: 1
server: {name: library}

upstreams:
  old: {in_process: true}

tools:
  find_books:
    description: Returns the titles that hold some text, one to a line.
    effect: read
    input:
      text: {type: string, maxLength: 100, description: Part of a title.}
    output: {text: string}
    forward: {tool: search, arguments: {query: "{text}"}}

  discard_book:
    description: Removes a book from the shelf for good.
    effect: delete
    input:
      title: {type: string, maxLength: 100, description: Its whole title.}
    output: {text: string}
    forward: discard_book

  count_books:
    description: Returns how many books are on the shelf.
    effect: read
    output: {count: integer}
