# A bound tool beside a hand-written one, for callers with credentials.
spec: 1
server: {name: mixed}
permissions: {use: Use it.}

env:
  API_URL: string

upstreams:
  api:
    url: "{API_URL}"
    auth: {app: true}
    headers: {X-Tenant: "{caller.tenant}"}

entities:
  Order:
    prefix: ord
    id: {id: string}
    fields: {state: string}
    http: GET /orders/{id}

tools:
  get_order:
    description: Reads one order from the API.
    effect: read
    permission: use
    target: Order
    http: GET /orders/{order}
  label_order:
    description: Returns the text for an order's label.
    effect: read
    permission: use
    input:
      order: {handle: Order, description: The order.}
    output: {label: string}
