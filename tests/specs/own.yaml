# A product's own Rust types. tests/tests/server/own_types.rs has the handlers.
spec: 1
server: {name: own, crates: [test-product]}

types:
  Size: {enum: [small, extra_large], rust: test_product::Size}
  Values:
    type: object
    properties:
      uuid: {type: string, rust: uuid::Uuid, optional: true}
      decimal: {type: string, rust: rust_decimal::Decimal, optional: true}
      byte: {type: integer, rust: u8, optional: true}
      chrono_time: {type: time, rust: "chrono::DateTime<chrono::Utc>", optional: true}
      chrono_date: {type: date, rust: chrono::NaiveDate, optional: true}
      time_time: {type: time, rust: time::OffsetDateTime, optional: true}
      time_date: {type: date, rust: time::Date, optional: true}
      sizes: {type: array, items: Size, optional: true}
      size: {type: Size, optional: true, nullable: true}
      file: {type: bytes, maxBytes: 4, mediaType: image/png, optional: true}
      health: {type: Health, optional: true}
  Health:
    tag: kind
    anyOf:
      - {type: object, properties: {kind: {const: healthy}}}
      - {type: object, properties: {kind: {const: out-of-order}, days: integer}}

entities:
  Parcel:
    rust: test_product::Parcel
    id: {depot: string, id: {type: string, rust: uuid::Uuid}}
    prefix: p
    find: list_parcels
    fields: {size: Size, grams: integer}

tools:
  echo_values:
    description: Returns what it is given.
    effect: read
    input: {values: Values}
    output: Values
  list_parcels:
    description: Lists parcels.
    effect: read
    lists: {entity: Parcel, total: true}
  get_parcel:
    description: Reads a parcel.
    effect: read
    target: Parcel
  weigh_parcels:
    description: Reads several parcels.
    effect: read
    batch: {entity: Parcel, skip_unknown: true}
  drop_parcels:
    description: Deletes several parcels.
    effect: delete
    batch: {entity: Parcel, skip_unknown: true}
