spec: 1
server: {name: shape, rate_limits: {reads: -1}}
tools:
  refund:
    descripton: Refunds an order.
    title: Refund order #12
    efect: notify
    external: yes
    timeout: soon
    errors: too_late
    input:
      amount: {type: money, description: The total, tax included.}
      note: {type: string, required: false, max_length: 5}
      kind: {enum: [full, null]}
  ping:
    description:
    effect: write
    input:
      type: object
      properties: {host: string}
  pong:
    output: {ok: boolean}
errors:
  too_late:
    message: {order}
