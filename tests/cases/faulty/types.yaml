spec: 1
server: {name: types, version: 1.0}
types:
  lower: string
  Loop: {anyOf: [string, Loop]}
  Maybe: {type: string, nullable: true}
  Key: {type: object, properties: {value: secret, all: {type: array, items: secret}}}
entities:
  Order:
    fields: {handle: string, key: Key, file: path}
tools:
  probe:
    effect: read
    input:
      a: strng
      b: float
      c: {handle: Ordr}
      d: array
      e: object
      f: {type: integer, maxLength: 3}
      g: {type: integer, minimum: 5, maximum: 1}
      h: {type: integer, maximum: 9007199254740993}
      i: {type: string, pattern: "(?i)abc"}
      j: {type: string, pattern: "^(?!x)"}
      k: {type: string, format: e-mail}
      l: {type: string, default: null}
      m: {type: time, default: "2030-01-07T10:00"}
      n: {enum: [a, a]}
      o: {schema: {$ref: "https://example.com/schema"}}
      p: Order
      q: untrusted_text
      r: {description: Nothing else.}
      s: {type: time, enum: [now]}
      perPage: integer
      per_page: integer
    output:
      error: string
