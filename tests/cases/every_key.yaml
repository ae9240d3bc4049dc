# Uses every key of the language. `diff_keys` changes each in turn, mostly by adding a 2, so many names here have such a twin.
spec: 1
server:
  name: shop
  version: 1.0.0
  title: Shop
  description: Orders.
  instructions: Look first.
  url: https://example.com/mcp
  registry: {name: com.example/shop, crate: shop, image: shop}
  icons: [{src: "https://example.com/a", mimeType: image/png, sizes: [any], theme: dark}]
  search: true
  lean: true
  page_size: 10
  cache: 5s
  storage: shared
  max_result_bytes: 5000
  rate_limits: {reads: 1, writes: 1, previews: 1}
  crates: [shop]
  module: tools
  ignore_arguments: [trace]
  names: {cursor: after}
  allow: {vague-description: Short.}
  lints: {too-many-tools: {level: deny, limit: 30}}
  diff: {timeout-changed: risky}
  token_budget: {total: 9000, toolset: 9000, tool: 9000, with_output_schema: true}

permissions: {use: Use it., use2: Use it too.}
roles: {user: [use]}

env:
  SHOP_KEY: secret
  SHOP_KEY2: secret
  SHOP_NAME: string

upstreams:
  api:
    url: https://example.com/v
    auth: {key: SHOP_KEY, header: X-Key, prefix: key}
    headers: {X-Version: one}
    idempotency_header: Once
    max_response_bytes: 1000
    connections: 5
  api2: {url: "https://example.org", auth: {bearer: SHOP_KEY, query: token}}
  by_cookie: {url: "https://example.org", auth: {basic: SHOP_KEY, cookie: session}}
  child: {command: [run, it], env: {A: b}, shared_session: true, shared_data: true, approvers: [ann]}
  inside: {in_process: true}
  by_app: {url: "https://example.org", auth: {app: true}}
  by_client:
    url: https://example.org
    auth: {client_credentials: {token_url: "https://example.org/t", client_id: a, secret: SHOP_KEY, scope: b, audience: c}}
  by_exchange:
    url: https://example.org
    auth: {token_exchange: {token_url: "https://example.org/t", client_id: a, secret: SHOP_KEY}}
  by_person:
    url: https://example.org
    auth:
      personal:
        oauth: {authorize_url: "https://example.org/a", token_url: "https://example.org/t", register_url: "https://example.org/r",
          client_id: a, secret: SHOP_KEY, scope: b, resource: c, issuer: d, secret_in_body: true}

types:
  Word2: {type: integer}
  Word: {type: string, maxLength: 20}

entities:
  Order:
    description: One order.
    prefix: ord
    id: {number: integer}
    rust: {type: shop::Order, revision: revision}
    getters: true
    find: list_orders
    fields: {state: {type: string, getter: false}, size: {properties: {grams: integer}, rust: shop::Size, getters: true}}
    names: {version: etag}
    allow: {integer-id: Public.}
  Order2:
    fields: {total: money}
  Parcel:
    fields: {weight: {type: integer, from: grams}}
    http: {load: "GET /parcels/{id}", upstream: api, query: {full: a}, result: parcel, revision: edited}
  Line:
    fields: {text: string}
    http: {bare: true}

errors:
  gone: {message: It is gone., hint: Stop.}
  busy:
    fields: {wait: integer}
    message: It is busy.
    hint: Wait.
    next: {tool: list_orders, arguments: {limit: 5}, hint: Look again.}
    retry: true

forms:
  Contact:
    message: Who?
    fields: {name: string}

tools:
  close:
    description: Closes it.
    title: Close
    effect: notify
    approval: human
    permission: use
    toolset: desk
    pinned: true
    requests: [Close it.]
    storage: own
    external: true
    timeout: 9s
    max_result_bytes: 4000
    asks: [Contact]
    uses: [logging]
    blocks: [image]
    icons: ["https://example.com/b"]
    target: Order
    input:
      word: {type: Word, description: A word., title: Word, optional: true, nullable: true, rust_name: term, allow: {secret-argument: No secret.}}
      kind: {enum: [a, b], optional: true}
      other: {handle: Order, optional: true}
      either: {anyOf: [Word, boolean], optional: true}
      raw: {schema: {type: string, maxLength: 3}, optional: true}
      list: {items: Word, minItems: 1, maxItems: 5, uniqueItems: true, optional: true}
      map: {properties: {a: Word}, additionalProperties: Word, optional: true}
      text: {type: string, default: abc, minLength: 1, maxLength: 9, pattern: ^a, x-mcp-header: Text}
      mail: {type: string, format: email, optional: true}
      count: {type: integer, minimum: 2, maximum: 8, multipleOf: 2, optional: true}
      ratio: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 9, optional: true}
      file: {type: bytes, maxBytes: 10, mediaType: image/png, optional: true}
      shape: {tag: is, anyOf: [{properties: {is: {const: a}}}, {properties: {is: {const: b}}}], optional: true}
      id: {type: string, rust: uuid::Uuid, optional: true}
      fixed: {const: 1, optional: true}
    output: {said: {type: untrusted_text, maxLength: 50}}
    preview: {word: Word}
    errors: [busy]
    next: list_orders
    examples: [{word: a}]
    waive: {answers_fit_the_schema: Why not.}
    deprecated: {use: list_orders, removal: 2.0.0}
    unreviewed: true
    rust_name: shut
    allow: {misleading-verb: It does.}
  list_orders: {effect: read, permission: use, lists: {entity: Order, total: true}}
  list_orders2: {effect: read, permission: use, lists: Order2, task: true, input: {size: Word2}, names: {items: rows}}
  add_note: {effect: silent_write, permission: use, creates: {entity: Order}}
  add_order:
    effect: silent_write
    permission: use
    creates: {entity: Order, key: [item], update: edit_order}
    input: {item: string, item2: string}
  add_sole_order: {effect: silent_write, permission: use, creates: {entity: Order, unique: [item]}, input: {item: string, item2: string}}
  refund: {effect: notify, permission: use, approval: operator, approval_timeout: 2h, self_approval: false, summary: Refund it}
  repay:
    effect: notify
    permission: use
    input:
      sum: {type: money, currency: EUR}
      mail: {type: string, domains: [a.example]}
      page: {type: string, sites: [a.example]}
      text: string
      count: integer
      tags: {type: array, items: string}
      who: {type: object, properties: {name: string}}
    routine:
      when:
        sum: {currency: EUR, minimum: 1, maximum: 9, exclusiveMinimum: 0, exclusiveMaximum: 20}
        mail: {domains: [a.example], optional: true}
        page: {sites: [a.example]}
        text: {enum: [a], const: a, minLength: 1, maxLength: 9, pattern: a, format: uuid, links: false}
        count: {multipleOf: 2, not: {const: 4}, anyOf: [{const: 2}]}
        tags: {minItems: 1, maxItems: 5, uniqueItems: true, items: {const: a}}
        who: {properties: {name: {const: a}}}
      budget: {per: 1d, calls: 3, total: {count: 9}}
  amend_order: {effect: silent_write, permission: use, updates: Order}
  edit_order: {effect: silent_write, permission: use, updates: Order, idempotent: true}
  ship:
    effect: silent_write
    permission: use
    batch: {entity: Order, filter: {state: Word}, maxItems: 5, skip_unknown: true}
  relay:
    effect: read
    permission: use
    forward: {tool: old, upstream: api, arguments: {a: b}, pin: abc, may_ask: true, atomic: true}
  put: {effect: silent_write, permission: use, http: {call: PUT /text, upstream: api, body: a, body_type: text/plain}}
  post:
    effect: silent_write
    permission: use
    input: {scan: {type: string, optional: true}, scan2: {type: string, optional: true}}
    errors: [gone]
    http:
      call: POST /scans
      upstream: api
      query: {a: b}
      headers: {X-A: b}
      cookies: {a: b}
      body: {a: b}
      body_type: multipart
      body_requires: [scan]
      files: {scan: a.txt}
      styles: {scan: {style: form, explode: true, slashes: true}}
      idempotency_header: Only
      response_type: text/csv
      result: text
      failure: error
      anonymous: true
      errors: {410: gone}
  replace_parcel:
    effect: silent_write
    permission: use
    updates: Parcel
    http:
      call: PUT /parcels/{parcel}
      upstream: api
      resend: {into: parcel, except: [edited]}
      wait: {call: GET /jobs/last, state: state, done: [over], failed: [lost]}
  list_parcels:
    effect: read
    permission: use
    lists: Parcel
    http: {call: GET /parcels, upstream: api, paging: {cursor: after, size: n, next: next, more: more, total: total}}
  list_lines: {effect: read, permission: use, lists: Line, http: {call: GET /lines, upstream: api}}
  page_parcels: {effect: read, permission: use, lists: Parcel, http: {call: GET /a, upstream: api, paging: {page: p, first: 0}}}
  skip_parcels: {effect: read, permission: use, lists: Parcel, http: {call: GET /a, upstream: api, paging: {offset: o}}}
  link_parcels: {effect: read, permission: use, lists: Parcel, http: {call: GET /a, upstream: api, paging: {link: true}}}

resources:
  sheet:
    uri: shop://sheets/{word}
    description: A sheet.
    title: Sheet
    mimeType: text/csv
    text: Nothing.
    input: {word: Word}
    subscribe: true
    cache: 5s
    permission: use
    toolset: desk
    timeout: 9s
    complete: [word]
    errors: [busy]
    asks: [Contact]
    icons: ["https://example.com/c"]
    examples: [{word: a}]
    waive: {changes_nothing: Why not.}
    rust_name: leaf
    allow: {vague-description: Short.}
  totals: {uri: "shop://totals", permission: use, output: {total: Word}}
  card: {uri: "shop://orders/{order}", permission: use, target: Order}

prompts:
  praise:
    description: Praises.
    title: Praise
    text: Praise it.
    input: {word: Word}
    permission: use
    toolset: desk
    timeout: 9s
    complete: [word]
    errors: [busy]
    asks: [Contact]
    icons: ["https://example.com/d"]
    examples: [{word: a}]
    waive: {changes_nothing: Why not.}
    rust_name: laud
    allow: {vague-description: Short.}
