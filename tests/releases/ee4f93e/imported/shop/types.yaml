# yaml-language-server: $schema=../spec.schema.json
types:
  Buyer:
    type: object
    properties:
      login: {type: string, optional: true}
      email: {type: string, optional: true}
      api_key: {type: string, optional: true}
  Order:
    type: object
    properties:
      id: {type: integer, optional: true}
      total: {type: integer, optional: true}
      note: {type: string, optional: true}
      card: {type: string, optional: true}
      buyer: {type: Buyer, optional: true}
