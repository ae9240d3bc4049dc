# Shapes that web frameworks write, and that are easy to import with another meaning.
openapi: 3.1.0
paths:
  /keeper:
    get:
      operationId: getKeeper
      responses:
        200:
          description: A keeper, if there is one.
          content:
            application/vnd.zoo.v2+json:
              schema: {anyOf: [{$ref: "#/components/schemas/Keeper"}, {type: "null"}]}
  /shifts:
    get:
      operationId: getShifts
      responses:
        200:
          description: Keepers in a tuple, and by a key.
          content:
            application/json:
              schema:
                properties:
                  first: {type: array, prefixItems: [{$ref: "#/components/schemas/Keeper"}, {type: integer}]}
                  by_day: {type: object, patternProperties: {"^day": {$ref: "#/components/schemas/Keeper"}}}
  /feeds:
    post:
      operationId: addFeed
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Feed"}}}}
      responses:
        200: {description: The feed., content: {application/json: {schema: {$ref: "#/components/schemas/Feed"}}}}
  /tickets:
    post:
      operationId: addTicket
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              oneOf:
                - {properties: {days: {type: array, items: {type: string}}}, required: [days]}
                - {properties: {year: {type: integer}}, required: [year]}
      responses:
        200: {description: The ticket., content: {application/json: {schema: {properties: {id: {type: integer}}}}}}
        202: {description: Anything., content: {application/json: {schema: {}}}}
  /signs:
    post:
      operationId: addSign
      requestBody:
        content:
          multipart/form-data:
            schema: {properties: {words: {type: array, items: {type: string}}}}
            encoding: {words: {contentType: application/json}}
      responses:
        201:
          description: The sign.
          content: {application/json: {schema: {properties: {id: {type: integer, format: int64}, text: {type: string}}}}}
components:
  schemas:
    Keeper:
      properties:
        name: {type: string}
        pin: {type: string, writeOnly: true}
        code: {oneOf: [{type: string, writeOnly: true}, {type: "null"}]}
    Feed:
      oneOf: [{$ref: "#/components/schemas/Hay"}, {$ref: "#/components/schemas/Fish"}]
      discriminator:
        propertyName: version
        mapping: {"1": "#/components/schemas/Hay", "2": "#/components/schemas/Fish"}
    Hay: {properties: {version: {type: integer, const: 1}, bales: {type: integer}}}
    Fish: {properties: {version: {type: integer}, buckets: {type: integer}}}
