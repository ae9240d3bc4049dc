spec: 1
server: {name: faulty, page_size: 0, icons: ["http://example.com/icon.png"]}
forms:
  Address: {message: Where?, fields: {lines: {type: array, items: string}, zip: {type: string, pattern: "^[0-9]+$"}}}
tools:
  export: {effect: silent_write, storage: shared, task: true, asks: [Adress], uses: [sampling], next: summarise}
  issue: {effect: read, task: true, output: {key: secret}}
  route:
    effect: read
    input:
      region: {type: string, x-mcp-header: The Region}
      weight: {type: number, x-mcp-header: Weight}
resources:
  bare: {uri: orders, text: None.}
  joined: {uri: "shop://{year}{month}"}
  order: {uri: "shop://orders/{id}", input: {number: integer}, complete: [name]}
  twin: {uri: "shop://orders/{number}", text: Hello., output: {total: money}}
prompts:
  summarise: {input: {orders: {type: array, items: string}}, text: "Summarise {order}."}
