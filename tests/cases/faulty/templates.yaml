spec: 1
server: {name: templates}
entities:
  Order: {fields: {comment: untrusted_text}}
  Person: {}
errors:
  late:
    fields: {order: {handle: Order}, person: {handle: Person}}
    message: Order {ordr} is late.
    hint: A stray } here.
    next: {tool: get_order, arguments: {order: "{person}", verbose: true}}
  lost:
    message: Lost.
    next: {tool: get_ordr}
tools:
  get_order:
    effect: read
    target: Order
    input:
      depth: {type: integer, maximum: 3, optional: true}
    next: {tool: get_order, arguments: {order: {order.handle}, depth: 9}, hint: "They wrote {order.comment}."}
    examples:
      - {depth: 4, dept: 1}
      - {arguments: {}, error: late}
      - {arguments: {}, result: {ordr: {}}}
