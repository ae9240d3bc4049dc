# yaml-language-server: $schema=../../spec.schema.json
tools:
  list_orders:
    description: Lists orders.
    effect: read
    unreviewed: true
    input:
      q: {type: string, optional: true, description: Words to look for.}
      tenant: string
      states: {type: array, items: string, optional: true}
      page: {type: integer, optional: true}
      per_page: {type: integer, optional: true}
    output:
      data: {type: array, items: Order, optional: true}
      total: {type: integer, optional: true}
    toolset: orders
    http: {call: GET /orders, styles: {states: {explode: false}}}
    x-source: listOrders
