spec: 1
server: {name: shop, crates: [shop]}
types:
  Code: {type: string, rust: "String; fn main() {}"}
  Local: {type: string, rust: crate::Sku}
  Unlisted: {type: string, rust: stock::Sku}
  Generic: {enum: [a, b], rust: "shop::Kind<u8>"}
  List: {type: array, items: string, rust: shop::Tags}
  Untagged: {anyOf: [string, integer], rust: shop::Either}
  Quoted: {type: untrusted_text, rust: shop::Text}
entities:
  Order: {rust: shop::Order, fields: {state: string}}
  Line: {id: {price: number}}
tools:
  ping: {effect: read}
