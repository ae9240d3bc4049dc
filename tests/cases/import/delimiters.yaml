swagger: "2.0"
paths:
  /cages/{ids}:
    get:
      operationId: getCages
      parameters:
        - {name: ids, in: path, required: true, type: array, items: {type: integer}, collectionFormat: pipes}
        - {name: zones, in: header, type: array, items: {type: string}, collectionFormat: ssv}
      responses: {204: {description: Nothing.}}
