openapi: 3.0.3
info: {title: Library, version: 2.1.0, description: Lends books.}
paths:
  /books:
    get:
      operationId: listBooks
      tags: [Books]
      summary: Lists books.
      parameters:
        - {name: "filter[author]", in: query, description: Only by this author., schema: {type: string}}
        - {name: X-Api-Key, in: header, schema: {type: string}}
      responses:
        200:
          description: The books.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Book"}}
        429: {description: "Over the limit of {n} a minute."}
  /books/{id}:
    parameters:
      - {name: id, in: path, schema: {type: integer, minimum: 0, exclusiveMinimum: true}}
    put:
      operationId: replaceBook
      tags: [Books]
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Book"
                - {type: object, properties: {id: {type: string, description: A new shelf mark.}}}
      responses:
        204: {description: Done.}
        404: {$ref: "#/components/responses/Missing"}
        500: {description: It broke.}
    delete:
      tags: [Staff]
      deprecated: true
      responses:
        204: {description: Done.}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Api-Key}
  responses:
    Missing: {description: No book has that id.}
  schemas:
    Book:
      type: object
      required: [title, added]
      properties:
        title: {type: string, maxLength: 200}
        subtitle: {type: string, nullable: true}
        added: {type: string, format: date, readOnly: true}
