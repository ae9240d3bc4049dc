spec: 1
server:
  name: guarded
  # if shared
  storage: shared
  # end

permissions:
  bookings: See and add bookings.

types:
  Status: {enum: [pending, confirmed, cancelled]}
  Row:
    type: object
    properties: {id: integer, guest: string, status: Status, nights: integer, total_cents: integer}

tools:
  find_bookings_0:
    description: Finds bookings by status and text.
    effect: read
    permission: bookings
    input:
      status: Status
      limit: {type: integer, minimum: 1, maximum: 100}
      query: string
    output:
      rows: {type: array, items: Row}
  # if shared
  add_booking:
    description: Stores a booking.
    effect: silent_write
    permission: bookings
    input:
      guest: {type: string, maxLength: 100}
    output:
      id: integer
  # end
