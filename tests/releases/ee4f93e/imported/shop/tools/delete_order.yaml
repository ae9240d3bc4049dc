# yaml-language-server: $schema=../../spec.schema.json
tools:
  delete_order:
    description: Deletes an order.
    effect: delete
    unreviewed: true
    input:
      order_id: integer
    toolset: orders
    errors: {no_such_record: {message: No order has that id., hint: Look the id up; it cannot be guessed.}}
    http: {call: "DELETE /orders/{order_id}", errors: {"404": no_such_record}}
    x-source: deleteOrder
