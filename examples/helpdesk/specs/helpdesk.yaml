spec: 1

server:
  name: helpdesk
  description: The customers and support tickets of one workspace.
  crates: [helpdesk-domain]
  lean: true

permissions:
  read: See customers and tickets.
  write: Open, change and answer tickets.

types:
  Priority:
    enum: [low, normal, urgent]
    rust: helpdesk_domain::Priority

  Resolution:
    rust: helpdesk_domain::Resolution
    tag: kind
    anyOf:
      - {type: object, properties: {kind: {type: string, const: fixed}}}
      - {type: object, properties: {kind: {type: string, const: duplicate}, of: {handle: Ticket}}}
      - type: object
        properties:
          kind: {type: string, const: refunded}
          amount: {type: string, pattern: '^[0-9]{1,6}\.[0-9]{2}$', rust: rust_decimal::Decimal}

  Search:
    type: object
    rust: helpdesk_domain::Search
    properties:
      text: {type: string, maxLength: 80, optional: true, description: Part of the subject.}
      priority: {type: Priority, optional: true, description: Only tickets of this priority.}

  NewTicket:
    type: object
    rust: helpdesk_domain::NewTicket
    properties:
      customer: {handle: Customer, description: Who reported the problem.}
      subject: {type: string, minLength: 1, maxLength: 120, description: The problem in one line.}
      message: {type: string, maxLength: 2000, description: What the customer wrote.}
      priority: {type: Priority, default: normal, description: How soon it needs an answer.}
      due: {type: date, optional: true, description: The day by which it must be resolved.}

  Report:
    type: object
    rust: helpdesk_domain::Report
    properties:
      rows:
        type: array
        maxItems: 3
        items:
          type: object
          rust: helpdesk_domain::ReportRow
          properties: {priority: Priority, open: integer, unanswered: integer}

  Note:
    type: object
    rust: helpdesk_domain::Note
    properties: {author: string, text: string}

  Email:
    type: object
    rust: helpdesk_domain::Email
    properties: {name: string, subject: string, body: string}

entities:
  Customer:
    rust: helpdesk_domain::Customer
    id: {id: {type: string, rust: uuid::Uuid}}
    find: find_customers
    fields:
      name: string

  Ticket:
    rust: {type: helpdesk_domain::Ticket, revision: revision}
    id: {number: integer}
    prefix: t
    find: search_tickets
    fields:
      customer: {handle: Customer}
      subject: string
      message: untrusted_text
      priority: Priority
      due: {type: date, optional: true}
      agent: {type: string, optional: true}
      resolution: {type: Resolution, optional: true, description: Absent while the ticket is open.}
      opened_at: time

  Attachment:
    rust: helpdesk_domain::Attachment
    id: {ticket: integer, name: string}
    prefix: file
    find: list_attachments
    fields:
      name: string
      size: {type: integer, description: In bytes.}

errors:
  already_resolved:
    fields:
      ticket: {handle: Ticket}
    message: Ticket {ticket} is resolved already.
    hint: Its resolution is available from get_ticket.
    next: {tool: get_ticket, arguments: {ticket: "{ticket}"}}

tools:
  find_customers:
    description: Finds customers by name. Returns the handles that open_ticket takes.
    effect: read
    permission: read
    lists: Customer
    input:
      name: {type: string, maxLength: 80, default: "", description: Part of the name.}

  search_tickets:
    description: Finds tickets, oldest first. Returns a page of them, and how many match in all.
    effect: read
    permission: read
    lists: {entity: Ticket, total: true}
    input: Search

  get_ticket:
    description: Reads one ticket. Returns it with the version that assign_ticket takes.
    effect: read
    permission: read
    target: Ticket

  report_open_tickets:
    description: Counts the open tickets. Returns one row for each priority that has any.
    effect: read
    permission: read
    output: Report

  open_ticket:
    description: Opens a ticket for a customer and returns it. The customer hears nothing.
    effect: silent_write
    permission: write
    creates: {entity: Ticket, key: [customer, subject], update: assign_ticket}
    input: NewTicket

  assign_ticket:
    description: Gives a ticket to an agent and returns it. Sends nothing.
    effect: silent_write
    permission: write
    updates: Ticket
    input:
      agent: {type: string, maxLength: 80, description: The agent's name in this workspace.}
    examples:
      - {agent: ada}
    waive:
      constraints_hold_at_their_bounds: The service rightly refuses a made-up name of 80 characters.

  resolve_ticket:
    description: Closes a ticket, says how it ended, and returns it. Sends nothing.
    effect: silent_write
    permission: write
    updates: Ticket
    input:
      resolution: {type: Resolution, description: How the ticket ended.}
    errors: [already_resolved]
    examples:
      - arguments: {resolution: {kind: refunded, amount: "19.90"}}
        result: {ticket: {resolution: {kind: refunded, amount: "19.90"}}}
      - {arguments: {ticket: t_resolved, resolution: {kind: fixed}}, error: already_resolved}

  prioritise_tickets:
    description: Sets the priority of several tickets and returns them. Sends nothing.
    effect: silent_write
    permission: write
    batch: {entity: Ticket, skip_unknown: true}
    input:
      priority: {type: Priority, description: The new priority.}

  add_note:
    description: Adds a note for colleagues to a ticket, and returns the note. The customer never sees it.
    effect: silent_write
    permission: write
    input:
      ticket: {handle: Ticket, description: What the note is about.}
      text: {type: string, minLength: 1, maxLength: 2000, description: Plain text.}
    output: Note

  reply_to_customer:
    description: Emails an answer to the customer of a ticket.
    effect: notify
    permission: write
    target: Ticket
    input:
      text: {type: string, minLength: 1, maxLength: 2000, description: The answer. A greeting is added.}
    preview: Email

  list_attachments:
    description: Lists the files on a ticket. Returns each with its name and size.
    effect: read
    permission: read
    lists: Attachment
    input:
      ticket: {handle: Ticket, description: Whose files to list.}

  attach_screenshot:
    description: Adds a screenshot to a ticket and returns the new attachment.
    effect: silent_write
    permission: write
    creates: Attachment
    input:
      ticket: {handle: Ticket, description: What the screenshot shows.}
      name: {type: string, minLength: 1, maxLength: 80, description: A file name that the ticket does not have yet.}
      image: {type: bytes, maxBytes: 100000, mediaType: image/png, description: The screenshot.}

  delete_attachment:
    description: Deletes a file from its ticket for good.
    effect: delete
    permission: write
    target: Attachment

resources:
  notes:
    uri: helpdesk://tickets/{ticket}/notes
    description: The notes that colleagues have left on a ticket, oldest first.
    permission: read
    input:
      ticket: {handle: Ticket, description: Whose notes to read.}
    output:
      notes: {type: array, items: Note}

prompts:
  triage:
    description: Leads a model through the open tickets of one priority.
    permission: read
    input:
      priority: {type: Priority, default: urgent, description: Which tickets to go through.}
    text: Find the open tickets of {priority} priority with search_tickets, and propose an answer to each.
