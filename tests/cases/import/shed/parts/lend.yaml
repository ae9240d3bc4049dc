parameters:
  - {name: tool, in: path, required: true, type: string}
  - {name: to, in: formData, required: true, type: string}
responses: {204: {description: Done.}, 404: {$ref: "../api.yaml#/responses/Missing"}}
