# yaml-language-server: $schema=../../spec.schema.json
tools:
  get_order:
    description: Returns one order.
    effect: read
    unreviewed: true
    input:
      order_id: integer
    output: Order
    toolset: orders
    errors: {no_such_record: {message: No order has that id., hint: Look the id up; it cannot be guessed.}}
    http: {call: "GET /orders/{order_id}", errors: {"404": no_such_record}}
    x-source: getOrder
