spec: 1
server: {name: shop}
entities:
  Order: {fields: {state: {enum: [open, paid]}, note: untrusted_text}}
tools:
  save: {effect: silent_write, routine: {budget: {per: 1d, calls: 1}}}
  wipe: {effect: delete, routine: {}}
  look: {effect: read, approval: human, preview: {text: string}}
  refund:
    effect: notify
    target: Order
    input:
      amount: money
      count: {type: integer, maximum: 5.00 EUR}
      to: {type: array, items: string}
      url: {type: string, sites: ["https://example.com"]}
      fee: {type: money, minimum: 5.00 EUR, maximum: 9.00 USD}
    routine:
      when:
        amuont: {maximum: 5}
        amount: {enum: [5 EUR]}
        count: {}
        to: {domains: [example.com]}
        url: {not: {sites: [example.net]}}
        target.state: {not: {const: piad}}
        target.note: {links: false}
      budget: {per: 1d, total: {amount: 100, to: 3}}
