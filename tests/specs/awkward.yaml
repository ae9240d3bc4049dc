# Names and text that would break a careless generator. Its crate is built and linted with the rest.
spec: 1
server:
  name: awkward
  description: "# Not a heading\n\n```rust\npanic!()\n```\n\n    indented [link] <b>html</b> https://example.com | */"

types:
  String: {type: string, maxLength: 5}
  Option: {enum: [a, A, "", " ", "<", "<=", self, Self, "1", C++, C#, some-thing, some_thing]}
  Result: {anyOf: [String, {type: array, items: Result}, {type: integer, nullable: true}]}
  Self: {type: object, properties: {next: {type: Self, optional: true}}}
  Vec: {type: array, items: Vec}
  Box: {type: object, additionalProperties: Box}
  Serialize: {type: object, properties: {pair: {type: Deserialize, nullable: true}}}
  Deserialize: Serialize
  App: {type: object, properties: {other: string}, additionalProperties: {enum: [x]}}
  Time: {enum: [1, 2, 3]}
  Snake_case: {type: object, properties: {}}
  D: {anyOf: [{const: a}, {const: 1}, {type: object, properties: {kind: {const: leaf}, inner: {type: D, optional: true}}}]}

entities:
  Error:
    fields:
      cause: {type: Error, optional: true}
      level: {enum: [low, high]}
      when: time
  Handle: {}
  Category: {prefix: cat_, fields: {}}

errors:
  "404": {message: "Gone \u202E.", fields: {type: {enum: [soft, hard]}, found: Error}}
  not-here: {message: "{{literal}}"}

tools:
  mod:
    description: "- a list?\n1. a number\n> a quote\n===\ttab, `code`, ``` and a lone ` tick, _under_ *star*"
    effect: read
    input:
      type: String
      self: Option
      crate: Result
      gen: Self
      async: {type: Vec, optional: true}
      2fa: {type: Box, optional: true}
      per-page: {type: Deserialize, optional: true}
      perPage: {type: App, optional: true, rust_name: per_page_camel}
      名前: {type: Time, default: 2}
      größe: {type: Snake_case, optional: true}
      рус: {type: D, optional: true}
      "$": {type: string, optional: true, rust_name: dollar}
      'a/b~"c\': {type: time, optional: true}
      output: {enum: [text, json], optional: true}
      mod: {type: object, properties: {mod: {type: array, items: {type: array, items: {enum: [deep]}}}}}
    output:
      mod: {enum: [again]}
    errors: ["404", not-here]

  tool:
    effect: alert
    batch: {entity: Category, filter: {kind: {enum: [old, new]}}}
    preview: Error

  get-user:
    effect: delete
    batch: Handle

  getUser:
    effect: wake
    rust_name: get_user_camel
    creates: Handle
    output: json

  3d:
    effect: read
    lists: Handle

  std:
    effect: read
    batch: Error
    output: Category

  builder:
    effect: delete
    storage: shared
    batch: Error
