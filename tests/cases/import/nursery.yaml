# Each operation stands for one way in which an import can change what a document means.
openapi: 3.0.3
info: {title: Nursery, version: "1"}
servers: [{url: "https://{region}.example.com/v2", variables: {region: {default: eu}}}]
security: [{key: []}]
paths:
  /beds/{bed}:
    parameters: [&bed {name: bed, in: path, required: true, schema: {type: string}}]
    patch:
      operationId: edit_bed_beds__bed__patch
      requestBody:
        required: true
        content:
          application/json:
            schema: {properties: {name: {type: string}, shaded: {type: boolean, default: true}}}
      responses: &done {204: {description: Done.}}
  /beds/{bed}/water:
    post:
      parameters: [*bed]
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {required: [litres], properties: {litres: {type: integer}, hose: {type: string}}}
      responses: *done
  /beds/{bed}/labels:
    put:
      operationId: replaceLabels
      parameters: [*bed, {name: body, in: query, schema: {type: string}}]
      requestBody: {required: true, content: {application/json: {schema: {type: array, items: {type: string}}}}}
      responses: *done
  /gardeners:
    post:
      operationId: hireGardener
      requestBody: {required: true, content: &gardener {application/json: {schema: {$ref: "#/components/schemas/Gardener"}}}}
      responses: {200: {description: Hired., content: *gardener}, 204: {description: Hired before.}}
  /seeds:
    post:
      operationId: addSeed
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - properties: {name: {type: string, maxLength: 8, pattern: '^[a-z\_]+$'}, days: {type: integer, minimum: 1}}
                - properties: {name: {description: As on the packet.}, days: {maximum: 90}}
      responses: *done
  /plants:
    get:
      operationId: findPlants
      parameters:
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer, maximum: 99999999999999999999}}}
        - {name: soils, in: query, style: pipeDelimited, schema: &words {type: array, items: {type: string}}}
        - {name: beds, in: query, schema: *words}
        - {name: size, in: query, style: deepObject, explode: true, schema: {properties: {min: {type: integer}}}}
        - {name: around, in: query, content: {application/json: {schema: {properties: {x: {type: number}}}}}}
        - {name: "SownDate<", in: query, schema: {type: string}}
        - {name: "SownDate>", in: query, schema: {type: string}}
        - {name: page, in: query, schema: {properties: {sort: *words}}}
        - {name: most, in: query, schema: {$ref: "#/components/schemas/Most"}}
        - {name: X-Season, in: header, schema: {type: string}}
        - {name: view, in: cookie, schema: {type: string}}
      responses: *done
    post:
      operationId: addPlant
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Plant"}}}}
      responses: *done
  /stock:
    get:
      operationId: countStock
      responses:
        200:
          description: By plant.
          content: {"*/*": {schema: {properties: {total: {type: integer}}, additionalProperties: {type: integer}}}}
  /stock.csv:
    get:
      operationId: exportStock
      responses: {200: {description: A table., content: {text/csv: {}}}}
  /photo:
    get:
      responses: {200: {description: The picture., content: {image/png: {}}}}
    post:
      operationId: addPhoto
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: {required: [photo], properties: {photo: {type: string, format: binary}, title: {type: string}}}
      responses: *done
    put:
      requestBody: {required: true, content: {application/octet-stream: {}}}
      responses: *done
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
  schemas:
    Most: {type: integer, default: 25}
    Number: {type: integer, readOnly: true}
    Badge:
      required: [serial, colour]
      properties: {serial: {type: string, readOnly: true}, colour: {type: string}, code: {type: string, writeOnly: true}}
      additionalProperties: {type: integer}
    Gardener:
      required: [number, since, name, pin, badge]
      properties:
        number: {$ref: "#/components/schemas/Number"}
        since: {allOf: [{type: string}], readOnly: true}
        name: {type: string}
        pin: {type: string, writeOnly: true}
        badge: {$ref: "#/components/schemas/Badge"}
        rank: {readOnly: true, oneOf: [{enum: [head]}, {$ref: "#/components/schemas/Nothing"}]}
    Nothing: {enum: [null]}
    Plant:
      required: [kind]
      properties: {kind: {type: string}}
      discriminator: {propertyName: kind, mapping: {tree: "#/components/schemas/Tree"}}
    Tree: {allOf: [{$ref: "#/components/schemas/Plant"}, {required: [height], properties: {height: {type: integer}}}]}
    Herb: {allOf: [{$ref: "#/components/schemas/Plant"}, {required: [scent], properties: {scent: {type: string}}}]}
