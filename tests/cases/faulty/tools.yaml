spec: 1
server: {name: tools}
permissions: {orders: Manage orders.}
types:
  GetOrder: string
entities:
  Order: {find: remove order, names: {ordr: id}, fields: {total: money}}
  Tag: {find: find_tags}
tools:
  get_order: {effect: read, permission: order, target: Order, approval: human, preview: {body: string}}
  confirm_action: {effect: read, permission: orders, updates: Order, lists: Order}
  remove order: {effect: delete, idempotent: true}
  add_order:
    effect: silent_write
    permission: orders
    idempotent: true
    creates: {entity: Order, key: [totl], update: get_order}
    input: {total: money, separate: boolean}
    errors: [not_found, missing]
  tag:
    effect: silent_write
    permission: orders
    updates: Tag
    output: {replayed: string}
    deprecated: {use: label, removal: next}
  sweep:
    effect: silent_write
    permission: orders
    batch: {entity: Order, maxItems: 0, filter: {old: {type: boolean, default: true}}}
    input: string
