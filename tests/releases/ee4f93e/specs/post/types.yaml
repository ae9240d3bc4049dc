# yaml-language-server: $schema=../spec.schema.json
types:
  Address:
    type: object
    properties:
      city: {type: string, optional: true}
      next: {type: Address, optional: true}
