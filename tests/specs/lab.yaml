# What the booking example does not show: every type, and handlers that misbehave on request.
spec: 1
server:
  name: lab
  version: 2.0.0
  title: The lab
  instructions: Nothing here is real.
  ignore_arguments: [client_trace]
  rate_limits: {reads: 1000}
  page_size: 10
  cache: 5m
  icons: [{src: "https://example.com/lab.png", sizes: [48x48]}]

permissions:
  use: Use the lab.

env:
  LAB_KEY: {type: secret, description: Opens nothing.}
  LAB_BENCHES: {type: integer, minimum: 1, default: 2}
  LAB_MODE: {enum: [calm, wild], optional: true}

types:
  Behaviour:
    enum: [succeed, refuse, refuse_partly, unlisted_error, fail, panic, unavailable, break_schema, wait, wait_and_refuse, linger, print]

  Tree:
    type: object
    properties:
      label: string
      due: {type: time, optional: true}
      item: {handle: Item, optional: true}
      children: {type: array, items: Tree, default: []}

  Values:
    type: object
    properties:
      count: {type: integer, minimum: 0, maximum: 10, optional: true}
      large: {type: integer, optional: true}
      ratio: {type: number, exclusiveMinimum: 0, multipleOf: 0.25, optional: true}
      flag: {type: boolean, default: false}
      text: {type: string, optional: true}
      code: {type: string, pattern: "^[A-Z]{3}$", optional: true}
      email: {type: string, format: email, optional: true}
      reaction: {enum: ["+1", "-1", 1d, 東京], optional: true}
      tags: {type: array, items: string, maxItems: 2, uniqueItems: true, optional: true}
      scores: {type: object, additionalProperties: integer, optional: true}
      cleared: {type: string, optional: true, nullable: true}
      anything: {type: json, optional: true}
      even: {schema: {type: integer, not: {enum: [1, 3, 5]}}, optional: true}
      day: {type: date, optional: true}
      at: {type: time, optional: true}
      price: {type: money, optional: true}
      tree: {type: Tree, optional: true}
      perPage: {type: integer, optional: true}
      times: {optional: true, anyOf: [{type: array, items: time, uniqueItems: true}, boolean]}
      either:
        optional: true
        anyOf:
          - {type: string, maxLength: 3, title: short}
          - {type: string, title: long}
          - integer

entities:
  Item:
    prefix: it
    find: list_items
    names: {item: id, version: etag, limit: size}
    fields:
      name: {type: string, maxLength: 5000}

  Label: {}

errors:
  refused:
    fields: {attempt: integer}
    message: Attempt {attempt} was refused {{for now}}.
    hint: Look at the items.
    next: {tool: list_items, arguments: {size: "{attempt}"}}

  elsewhere:
    message: No tool lists this error.

forms:
  Contact:
    message: Who is it for?
    fields:
      name: {type: string, maxLength: 10}
      age: {type: integer, default: 30}

tools:
  echo:
    description: Returns its arguments, and how Rust saw them.
    effect: read
    permission: use
    input: Values
    output: {values: Values, seen: string}

  quote:
    description: Returns text as a third party's.
    effect: read
    permission: use
    input: {text: string}
    output:
      text: {type: untrusted_text, maxLength: 40}

  read_file:
    description: Reads a file beneath the root.
    effect: read
    permission: use
    input: {file: path}
    output: {path: string, text: string}

  read: &behaving
    description: Reads, or misbehaves.
    effect: read
    permission: use
    timeout: 300ms
    input:
      how: Behaviour
      word: {type: string, default: ""}
    output:
      runs: {type: integer, minimum: 0}
    errors: [refused]

  own_write:
    <<: *behaving
    effect: silent_write

  slow_write:
    <<: *behaving
    effect: silent_write
    timeout: 1m

  shared_write:
    <<: *behaving
    effect: silent_write
    storage: shared

  touch:
    <<: *behaving
    effect: silent_write
    idempotent: true

  send:
    <<: *behaving
    effect: notify
    approval: confirm
    timeout: 1m

  sign:
    <<: *behaving
    effect: silent_write
    approval: human
    storage: shared
    timeout: 1m

  seal:
    <<: *behaving
    effect: delete
    approval: operator
    approval_timeout: 3d

  pay:
    description: Pays somebody, and tells them.
    effect: notify
    permission: use
    input:
      amount: {type: money, minimum: -500.00 EUR, maximum: 5000.00 EUR}
      method: {enum: [card, cheque], default: card}
      copy: {type: array, items: string, optional: true}
    output: {runs: integer}
    routine:
      when:
        amount: {maximum: 100.00 EUR}
        method: {not: {const: cheque}}
        copy: {optional: true, items: {domains: [ours.example]}}
      budget: {per: 1d, calls: 5, total: {amount: 250.00 EUR}}

  fetch:
    description: Reads a page.
    effect: read
    approval: human
    permission: use
    input: {url: string}
    output: {runs: integer}
    routine: {when: {url: {sites: [docs.example]}}}

  issue_key:
    description: Makes a key.
    effect: silent_write
    permission: use
    input: {passphrase: {type: secret, optional: true, description: Protects the key.}}
    output: {name: string, key: secret}

  list_items:
    description: Lists the items.
    effect: read
    permission: use
    lists: Item

  skim_items: {description: Lists the items in small results., effect: read, permission: use, lists: Item, max_result_bytes: 1000}

  repeat: &repeating
    description: Returns a word many times over.
    effect: read
    permission: use
    max_result_bytes: 1000
    input:
      times: {type: integer, minimum: 1, maximum: 10000}
    output: {text: string}
    examples:
      - {times: 2}

  engrave: {<<: *repeating, effect: silent_write}
  proclaim: {<<: *repeating, effect: delete}

  rename_item:
    description: Renames an item.
    effect: silent_write
    permission: use
    updates: Item
    input: {name: {type: string, optional: true}}
    deprecated: {use: shout_items, removal: 3.0.0}

  shout_items:
    description: Puts names in capitals, and refuses those that already are.
    effect: silent_write
    permission: use
    batch: {entity: Item, maxItems: 3}
    errors:
      already_loud: {message: "{name} is in capitals already.", fields: {name: string}}

  drop_label:
    description: Deletes a label, which is only an id.
    effect: delete
    permission: use
    target: Label
    summary: Drop the label {label}

  greet: &asking
    description: Asks who is there.
    effect: read
    permission: use
    asks: [Contact]
    output: {asked: string}

  register: {<<: *asking, effect: silent_write, storage: shared}
  invite: {<<: *asking, effect: notify, preview: {to: string}}

  crunch: &long
    description: Works until it is let through or cancelled.
    effect: read
    permission: use
    task: true
    input:
      wait: {type: boolean, default: false}
    output: {runs: integer}

  ponder:
    description: Waits until it is let through, and takes no context.
    effect: read
    permission: use

  grind: {<<: *long, effect: silent_write}
  blast: {<<: *long, effect: delete}

  draw:
    description: Adds a picture, or else a sound that it has not declared.
    effect: read
    permission: use
    blocks: [image]
    icons: ["data:image/png;base64,AAAA"]
    input:
      region: {type: string, optional: true, x-mcp-header: Region}

resources:
  motto: {uri: "lab://motto", permission: use, text: "Try {{it}}.", cache: 1h}
  item_sheet: {uri: "lab://items/{id}", permission: use, target: Item, subscribe: true, complete: [id]}
  file_bytes: {uri: "lab://files/{+file}", permission: use, input: {file: path}, mimeType: application/octet-stream}

prompts:
  praise_item:
    permission: use
    toolset: writing
    input:
      item: {handle: Item}
      tone: {enum: [warm, wry, cold], default: warm}
      words: {type: integer, maximum: 99}
    text: Praise {item} in {words} {tone} words.
