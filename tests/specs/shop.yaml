# What the compile-fail cases misuse.
spec: 1
server: {name: shop}
entities:
  Order:
    fields: {total: money}
tools:
  get_order: {effect: read, target: Order}
  add_note: {effect: silent_write, input: {text: string}}
  remind: {effect: notify, preview: {body: string}}
