spec: 1

server:
  name: invoicing
  description: The invoices of one company.
  module: tools
  lean: true

permissions:
  books: See, write, send and refund invoices.

types:
  Line:
    type: object
    rust: crate::Line
    properties:
      description: {type: string, minLength: 1, maxLength: 200, description: What was sold.}
      quantity: {type: integer, minimum: 1, maximum: 10000, description: How many.}
      unit_cents: {type: integer, minimum: 0, maximum: 100000000, description: The price of one in euro cents.}

  NewInvoice:
    type: object
    rust: crate::NewInvoice
    properties:
      reference: {type: string, minLength: 1, maxLength: 40, description: The order's reference.}
      customer: {type: string, minLength: 1, maxLength: 80, description: The customer's name.}
      email: {type: string, format: email, maxLength: 200, description: Where the invoice will go.}
      due: {type: date, optional: true, rust: chrono::NaiveDate, description: The last day to pay.}
      lines: {type: array, items: Line, maxItems: 20, description: What is billed.}

  Change:
    type: object
    rust: crate::Change
    properties:
      customer: {type: string, minLength: 1, maxLength: 80, optional: true, description: The new name.}
      due: {type: date, optional: true, nullable: true, description: The new last day to pay. Null clears it.}

  Mail:
    type: object
    rust: crate::Mail
    properties: {subject: string, body: string}

entities:
  Invoice:
    rust: {type: crate::Invoice, revision: revision}
    getters: true
    id: {id: {type: integer, rust: crate::InvoiceId}}
    prefix: inv
    find: search_invoices
    fields:
      reference: string
      customer: string
      status: {enum: [draft, sent, paid], rust: crate::Status}
      due: {type: date, optional: true}
      customer_note: {type: untrusted_text, optional: true}
      lines: {type: array, items: Line}
      total_cents: integer
      refunded_cents: integer

errors:
  not_draft:
    message: The invoice is not a draft.
    hint: Tell the user that it has been sent already.
  not_paid:
    message: The invoice is not paid.
    hint: Tell the user that only a paid invoice can be refunded.
  daily_limit:
    fields: {left: integer}
    message: Only {left} cents can still be refunded today.
    hint: Ask the user whether to refund less, or to wait until tomorrow.

tools:
  search_invoices:
    description: Finds invoices, oldest first. Returns a page of them.
    effect: read
    permission: books
    lists: Invoice
    input:
      customer: {type: string, maxLength: 80, default: "", description: Part of the customer's name.}

  get_invoice:
    description: Reads one invoice. Returns it with the version that update_invoice takes.
    effect: read
    permission: books
    target: Invoice

  create_invoice:
    description: Creates a draft invoice and returns it. Sends nothing.
    effect: silent_write
    permission: books
    creates: {entity: Invoice, unique: [reference], update: update_invoice}
    input: NewInvoice

  update_invoice:
    description: Changes an invoice's customer or due date and returns it. Sends nothing.
    effect: silent_write
    permission: books
    updates: Invoice
    input: Change

  add_line:
    description: Adds a line to a draft invoice and returns the invoice. Sends nothing.
    effect: silent_write
    permission: books
    target: Invoice
    input:
      line: {type: Line, description: The line to add.}
    errors: [not_draft]

  send_invoice:
    description: Emails a draft invoice to its customer, and returns it as sent.
    effect: notify
    permission: books
    target: Invoice
    preview: Mail
    errors: [not_draft]

  refund_invoice:
    description: Pays back part of a paid invoice, emails the customer, and returns the invoice.
    effect: notify
    permission: books
    target: Invoice
    input:
      cents: {type: integer, minimum: 1, description: How much to pay back.}
    preview: Mail
    errors: [not_paid, daily_limit]
    examples:
      - {invoice: inv_paid, cents: 15000}
      - {arguments: {invoice: inv_paid, cents: 100001}, error: daily_limit}

  delete_draft:
    description: Deletes a draft invoice for good.
    effect: delete
    permission: books
    target: Invoice
    errors: [not_draft]
