# What a first import must get right before anyone edits it.
openapi: 3.2.0
info: {title: Depot, version: "1"}
security: [{key: []}]
x-name: &name {name: name, in: path, required: true, schema: {type: string}}
x-done: &done {204: {description: Done.}}
paths:
  /yards/{yard}/vans:
    parameters: [&yard {name: yard, in: path, required: true, schema: {type: string}}]
    get:
      operationId: listVans
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      responses:
        200:
          headers: {Link: {schema: {type: string}}, X-Total-Count: {schema: {type: integer}}}
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Van"}}}}
    post:
      operationId: addVan
      responses: {201: {headers: {Location: {schema: {type: string}}}}}
  /yards/{yard}/vans/{van_id}:
    parameters: [*yard, {name: van_id, in: path, required: true, schema: {type: integer}}]
    get: {operationId: getVan, responses: {200: {content: {application/json: {$ref: "#/components/mediaTypes/Van"}}}}}
    delete: {operationId: scrapVan, responses: *done}
  /trips:
    get:
      operationId: listTrips
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      responses:
        200:
          content:
            application/json:
              schema:
                properties:
                  next: {type: string}
                  has_more: {type: boolean}
                  results: {type: array, items: {properties: {to: {type: string}}}}
    query:
      operationId: findTrips
      parameters: [{name: seen, in: cookie, style: cookie, schema: {type: array, items: {type: string}}}]
      requestBody: {content: {application/json: {schema: {properties: {to: {type: string}}}}}}
      responses: {200: {content: {application/jsonl: {itemSchema: {type: object}}}}}
    additionalOperations:
      COPY: {operationId: copyTrips, responses: {303: {description: Made.}}}
  /loads:
    get:
      operationId: listLoads
      responses:
        200: {content: {application/json: {schema: {type: array, items: {properties: {kind: {type: string}}, additionalProperties: true}}}}}
    post:
      operationId: addLoad
      responses: {200: {content: {application/json: {schema: {type: object}}}}}
  /report:
    get: {operationId: getReport, responses: {302: {description: It is elsewhere.}}}
  /status:
    get:
      operationId: getStatus
      security: []
      parameters:
        - {name: Accept, in: header, required: true, schema: {type: string, default: application/vnd.depot+json;v=3}}
        - {name: Depot-Version, in: header, required: true, schema: {type: string, default: "2026-05-01"}}
      responses: *done
  /maps/{*name}:
    get: {operationId: getMap, parameters: [*name], responses: *done}
  /routes/{name}:
    get: {operationId: getRoute, parameters: [{<<: *name, description: Its URL-encoded path.}], responses: *done}
  /drivers/{name}:
    get: {operationId: getDriver, parameters: [*name], responses: *done}
  /papers:
    post:
      operationId: addPapers
      requestBody:
        content:
          multipart/form-data:
            schema:
              properties:
                licence: {type: string, format: binary}
                photos: {type: array, items: {type: string, format: binary}}
      responses: *done
components:
  securitySchemes: {key: {type: http, scheme: bearer}}
  mediaTypes: {Van: {schema: {$ref: "#/components/schemas/Van"}}}
  schemas:
    Van:
      properties:
        id: {type: integer}
        plate: {type: string}
        version: {type: integer}
        driverNotes: {type: array, items: {type: string}}
        greeting: {type: string, description: Free text that the driver chooses.}
        trackerToken: {type: string}
        door: {properties: {colour: {type: string}, code: {type: string, format: password}}}
