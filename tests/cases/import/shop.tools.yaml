# What a person has decided about shop.yaml.
tools:
  search_orders:
    operation: GET /orders
    description: Finds orders by the words in their notes.
    effect: read
    lists: true
    input: [text: {from: q, maxLength: 80}]
    fixed: {tenant: "{caller.tenant}"}
    show: [id, total, note, buyer: [login]]

  open_orders:
    operation: GET /orders
    effect: read
    lists: Order
    fixed: {tenant: "{caller.tenant}", states: [new, paid]}

  give_back:
    operation: POST /orders/{order_id}/refunds
    effect: notify
    target: Order
    input: [cents: {maximum: 50}, to: [iban]]
    show: Brief

  delete_order:
    operation: DELETE /orders/{order_id}
    effect: delete
    target: Order

entities:
  Order:
    operation: GET /orders/{order_id}
    prefix: ord
    id: [id]
    find: open_orders
    show: [total, buyer: {from: buyer.login}]

fields:
  Brief: [id, total]
