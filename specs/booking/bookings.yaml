tools:
  find_bookings:
    description: Finds bookings, earliest first. Returns each with its handle and version.
    effect: read
    permission: bookings.read
    lists: Booking
    input:
      customer: {handle: Customer, optional: true, description: Only this customer's bookings.}
      status: {type: Status, optional: true, description: Only bookings in this state.}

  get_booking:
    description: Reads one booking. Returns it with the version that update_booking takes.
    effect: read
    permission: bookings.read
    target: Booking

  quote_visit:
    description: Works out the price of a visit from its length. Returns net, tax and total, and stores nothing.
    effect: read
    permission: bookings.read
    input:
      minutes: {type: integer, minimum: 15, maximum: 480, description: Length of the visit.}
      urgent: {type: boolean, default: false, description: Whether the same-day surcharge applies.}
    output:
      net: money
      tax: money
      total: money
    examples:
      - {arguments: {minutes: 90}, result: {net: 133.00 EUR, total: 158.27 EUR}}

  create_booking:
    description: Creates a draft booking and returns it. The customer hears nothing until schedule_booking.
    effect: silent_write
    permission: bookings.write
    creates: {entity: Booking, key: [customer, starts], update: update_booking}
    input:
      customer: {handle: Customer, description: Whom the visit is for.}
      starts: {type: time, description: When the visit begins.}
      price: {type: money, description: "The agreed total, tax included."}
      note: {type: string, maxLength: 500, optional: true, description: Internal note.}
    next: {tool: schedule_booking, arguments: {booking: "{booking.handle}", version: "{booking.version}"}}
    examples:
      - {starts: "2030-01-07T10:00[Europe/Berlin]", price: 120.00 EUR}

  update_booking:
    description: Edits a booking's internal note or technician and returns the booking. Sends nothing.
    effect: silent_write
    permission: bookings.write
    updates: Booking
    input:
      note: {type: string, maxLength: 500, optional: true, nullable: true, description: New note. Null clears it.}
      technician: {handle: Technician, optional: true, nullable: true, description: New technician. Null unassigns.}
    errors: [already_cancelled]
    examples:
      - {note: Bring the long ladder.}
      - {arguments: {booking: bk_cancelled, note: Too late.}, error: already_cancelled}

  assign_bookings:
    description: Gives several bookings to one technician and returns them. Sends nothing.
    effect: silent_write
    permission: bookings.write
    batch:
      entity: Booking
      maxItems: 100
      filter:
        status: {type: Status, description: Every booking in this state.}
    input:
      technician: {handle: Technician, description: Who takes the bookings.}
    errors: [already_cancelled]

  schedule_booking:
    description: Fixes or moves a booking's time and emails the customer.
    effect: notify
    permission: bookings.notify
    updates: Booking
    input:
      starts: {type: time, optional: true, description: A new start. Without it the present one stands.}
    preview: Email
    errors: [already_cancelled]

  cancel_booking:
    description: Cancels a booking and emails the customer the reason.
    effect: notify
    permission: bookings.notify
    target: Booking
    input:
      reason: {type: string, minLength: 1, maxLength: 200, description: Shown to the customer as written.}
    preview: Email
    errors: [already_cancelled]
    examples:
      - {reason: The technician is ill.}
      - {arguments: {booking: bk_cancelled, reason: Again.}, error: already_cancelled}

  refund_booking:
    description: Pays back some or all of a booking's price, lowers the price by as much, and emails the customer.
    effect: notify
    approval: operator
    self_approval: false
    routine:
      when: {amount: {maximum: 5.00 EUR}, reason: {links: false}}
      budget: {per: 1d, calls: 20, total: {amount: 50.00 EUR}}
    permission: bookings.notify
    target: Booking
    input:
      amount: {type: money, description: At most the booking's price.}
      reason: {type: string, maxLength: 300, description: What the customer is told.}
    preview: Email
    errors: [already_cancelled]
    examples:
      - {amount: 20.00 EUR, reason: The crew came late.}

  delete_booking:
    description: Deletes a booking for good. Sends nothing; cancel_booking is the one that tells the customer.
    effect: delete
    permission: bookings.delete
    target: Booking
