spec: 1
server: shop
types:
  Shape:
    tag: kind
    anyOf: [{properties: {kind: {const: round}}}, {properties: {side: integer}}]
  Twins:
    tag: kind
    anyOf: [{properties: {kind: {const: round}}}, {properties: {kind: {const: round}, side: integer}}]
tools:
  draw:
    effect: read
    input: {shape: Shape, twins: Twins}
    waive: {change_nothing: It is misspelt., retry_is_replayed: A read has no such test.}
