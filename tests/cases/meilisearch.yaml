# In front of a real Meilisearch, which answers every write with 202 and replaces whole documents.
spec: 1
server: {name: search}
env: {MEILI_URL: string, MEILI_KEY: secret}
upstreams:
  meilisearch: {url: "{MEILI_URL}", auth: {bearer: MEILI_KEY}}

x-wait: &task {call: "GET /tasks/{taskUid}", state: status, done: [succeeded], failed: [failed, canceled]}

entities:
  Product:
    prefix: product
    id: {index: string, id: integer}
    fields:
      name: string
      price: number
      story: {type: untrusted_text, maxLength: 200, optional: true}
    http: GET /indexes/{index}/documents/{id}

tools:
  add_product:
    effect: silent_write
    input: {index: string, product: json}
    http: {call: "POST /indexes/{index}/documents", query: {primaryKey: id}, body: "{product}", wait: *task}
  queue_product:
    effect: silent_write
    input: {index: string, product: json}
    output: {task: {type: integer, from: taskUid}}
    http: {call: "POST /indexes/{index}/documents", body: "{product}"}
  list_products:
    effect: read
    lists: Product
    input: {index: string}
    http: {call: "GET /indexes/{index}/documents", result: results, paging: {offset: offset, size: limit, total: total}}
  get_product: {effect: read, target: Product, http: "GET /indexes/{product.index}/documents/{product.id}"}
  get_document:
    effect: read
    input: {index: string, id: {type: integer, format: int64}}
    output: {id: integer, document: {type: untrusted_json, from: .}}
    http: GET /indexes/{index}/documents/{id}
  edit_product:
    effect: silent_write
    updates: Product
    input: {price: {type: number, optional: true}, story: {type: string, optional: true}}
    http:
      call: POST /indexes/{product.index}/documents
      resend: .
      wait: *task
  delete_product:
    effect: delete
    target: Product
    http: {call: "DELETE /indexes/{product.index}/documents/{product.id}", wait: *task}
