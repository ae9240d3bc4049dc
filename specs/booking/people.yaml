tools:
  find_customers:
    description: Finds customers by name. Returns the handles that create_booking takes.
    effect: read
    permission: bookings.read
    lists: Customer
    input:
      name: {type: string, maxLength: 80, optional: true, description: Part of the customer's name.}

  find_technicians:
    description: Lists the workspace's technicians. Returns the handles that assign_bookings takes.
    effect: read
    permission: bookings.read
    lists: Technician

  page_technician:
    description: Rings a technician's pager, at any hour, with a short message.
    effect: wake
    permission: operations
    toolset: operations
    storage: own # the pager is a remote service, outside any transaction
    external: true
    target: Technician
    input:
      message: {type: string, minLength: 1, maxLength: 160, description: What the pager shows.}
    preview:
      message: string
    errors: [pager_unavailable]
    examples:
      - {message: Water leak at the depot.}

  mute_alerts:
    description: Silences a technician's late-arrival alerts until a given time.
    effect: alert
    permission: operations
    toolset: operations
    target: Technician
    input:
      until: {type: time, description: When alerts resume.}
    examples:
      - {until: "2030-01-07T18:00+01:00"}
