spec: 1

server:
  name: booking
  version: 1.0.0
  description: Bookings, customers and technicians of one field-service workspace.
  storage: shared

permissions:
  bookings.read: See bookings, customers and technicians.
  bookings.write: Create and edit bookings without telling anyone.
  bookings.notify: Send messages to customers.
  bookings.delete: Delete bookings.
  operations: Page technicians and mute their alerts.
