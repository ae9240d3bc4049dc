# Tools in front of the scripted API of `tests/server/scripted.rs`.
spec: 1
server: {name: bound, rate_limits: {reads: 100000, writes: 100000, previews: 100000}}

env:
  API_URL: string
  API_TOKEN: secret

upstreams:
  api:
    url: "{API_URL}/v1"
    auth: {bearer: API_TOKEN}
    max_response_bytes: 10000

entities:
  Order:
    prefix: ord
    id: {id: string}
    fields:
      state: {enum: [open, paid]}
      note: {type: untrusted_text, optional: true}
      buyer: {type: string, from: customer.name, optional: true}
    http: {load: "GET /orders/{id}", revision: ETag}

errors:
  already_refunded: {message: It was refunded before., hint: Tell the user.}

tools:
  get_order: {effect: read, target: Order, http: "GET /orders/{order}"}
  rename_order:
    effect: silent_write
    updates: Order
    input: {note: string}
    http: PATCH /orders/{order}
  refund_order:
    effect: notify
    target: Order
    input: {amount: {type: integer, maximum: 5000}}
    errors: [already_refunded]
    http: {call: "POST /orders/{order}/refunds", body: {currency: eur}, errors: {409: already_refunded}}

  by_cursor: {effect: read, lists: Order, http: {call: GET /orders, result: data, paging: {cursor: after, size: n, next: meta.next}}}
  by_page: {effect: read, lists: Order, http: {call: GET /orders, result: data, paging: {page: page, size: n}}}
  by_page_and_link: {effect: read, lists: Order, http: {call: GET /orders, result: data, paging: {page: page, next: next}}}
  by_page_and_more: {effect: read, lists: Order, http: {call: GET /orders, result: data, paging: {page: page, more: next}}}
  by_offset:
    effect: read
    lists: {entity: Order, total: true}
    http: {call: GET /orders, result: data, paging: {offset: skip, size: n, total: meta.total}}
  by_link: {effect: read, lists: Order, http: {call: GET /orders, result: data, paging: {link: true, size: n}}}

  look:
    effect: read
    timeout: 2s
    input:
      name: string
      trace: {type: string, optional: true}
      theme: {type: string, optional: true}
      filter: {additionalProperties: string, optional: true}
    output:
      size: integer
      colour: {enum: [red, green], optional: true}
      tags: {items: string, optional: true}
    http:
      call: GET /things/{name}
      query: {owner: me}
      headers: {X-Trace: "{trace}"}
      cookies: {theme: "{theme}"}
      result: thing
  send:
    effect: silent_write
    timeout: 1s
    input: {text: string}
    output: {id: integer, colour: {enum: [red, green], optional: true}}
    http: {call: POST /messages, failure: error}
  send_keyed:
    effect: silent_write
    input: {text: string}
    output: {id: integer}
    http: {call: POST /messages, idempotency_header: Idempotency-Key}
  styled:
    effect: read
    input: {a: {items: string}, b: {items: string}, c: {properties: {x: integer}}, d: {items: string}}
    http:
      call: GET /styles/{a}/{b}/{c}
      headers: {X-List: "{d}"}
      styles: {a: label, b: {style: matrix, explode: true}, c: {explode: true}}
  pay:
    effect: silent_write
    input:
      card: {properties: {owner: {properties: {name: string}}, codes: {items: integer}}}
    http: {call: POST /payments, body_type: form, styles: {card: deepObject}}
