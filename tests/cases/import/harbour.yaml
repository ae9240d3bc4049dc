# A loosely written document, of the kind that older APIs have.
swagger: "2.0"
info: {title: Harbour, version: "1"}
parameters:
  token: {name: token, in: query, required: true, type: string}
paths:
  /boats:
    get:
      operationId: findBoats
      parameters: [$ref: "#/parameters/token"]
      responses: {200: {description: Boats., schema: {$ref: "#/definitions/Fleet"}}}
    post:
      operationId: addBoat
      parameters:
        - {name: token, in: formData, required: true, type: string}
        - {name: name, in: formData, type: string}
      responses: {200: {description: Boats., schema: {$ref: "#/definitions/Fleet"}}}
  /pilot:
    get:
      operationId: getPilot
      parameters: [$ref: "#/parameters/token"]
      responses:
        200:
          description: The pilot.
          schema:
            additionalProperties: true
            required: [pilot]
            properties:
              pilot:
                items: [{properties: {name: {type: string}}}, {properties: {licence: {type: integer}}}]
  /moorings:
    get:
      operationId: findMoorings
      parameters: [$ref: "#/parameters/token"]
      responses:
        200:
          description: The boats that are in.
          schema:
            properties:
              visitors: {anyOf: [{$ref: "#/definitions/Fleet"}, {properties: {reason: {type: string}}}]}
              piers: {additionalProperties: {$ref: "#/definitions/Fleet"}}
  /log:
    get:
      operationId: exportLog
      produces: [application/x-tar]
      parameters: [$ref: "#/parameters/token"]
      responses: {200: {description: The log.}}
  /bell:
    post: {operationId: ringBell, responses: {200: {description: OK}}}
  /flag:
    put:
      operationId: replaceFlag
      consumes: [image/jpeg]
      parameters:
        - $ref: "#/parameters/token"
        - {name: X-Note, in: header, type: string}
        - {name: picture, in: body, required: true, schema: {type: string, format: byte}}
      responses: {204: {description: Hoisted.}, 304: {description: It flies already.}}
definitions:
  Fleet:
    properties:
      total: {type: integer}
      boats:
        type: array
        items:
          required: [name]
          properties: {name: {type: string}, crew: {type: array, items: {type: string}}}
