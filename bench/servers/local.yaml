spec: 1
server: {name: local}

types:
  Status: {enum: [pending, confirmed, cancelled]}

tools:
  # each tool
  find_bookings_0:
    description: Finds bookings by status and text.
    effect: read
    input:
      status: Status
      limit: {type: integer, minimum: 1, maximum: 100}
      query: string
    output:
      rows:
        items: {properties: {id: integer, guest: string, status: Status, nights: integer, total_cents: integer}}
  # end
