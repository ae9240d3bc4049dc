# yaml-language-server: $schema=../../spec.schema.json
tools:
  refund_order:
    description: Pays money back.
    effect: notify
    unreviewed: true
    input:
      order_id: integer
      cents: {type: integer, maximum: 9000}
      reason: {type: string, optional: true}
      to:
        type: object
        properties:
          iban: string
          urgent: {type: boolean, optional: true}
        optional: true
    output: Order
    toolset: orders
    errors: {no_such_record: {message: No order has that id., hint: Look the id up; it cannot be guessed.}}
    http: {call: "POST /orders/{order_id}/refunds", errors: {"404": no_such_record}}
    x-source: refundOrder
