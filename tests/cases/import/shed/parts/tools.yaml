get:
  parameters:
    - $ref: "shared.yaml#/Shelf"
    - {name: kinds, in: query, type: array, items: {type: string}}
  responses: {204: {description: Done.}}
post:
  parameters: [{name: tool, in: body, required: true, schema: {$ref: "shared.yaml#/Tool"}}]
  responses: {204: {description: Done.}}
