# The API that the tests of decisions, updates and the migration import.
openapi: 3.1.0
info: {title: Shop, version: 1.0.0}
servers: [{url: "https://shop.example.com"}]
paths:
  /orders:
    get:
      operationId: listOrders
      tags: [orders]
      summary: Lists orders.
      parameters:
        - {name: q, in: query, schema: {type: string}, description: Words to look for.}
        - {name: tenant, in: query, required: true, schema: {type: string}}
        - {name: states, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: page, in: query, schema: {type: integer}}
        - {name: per_page, in: query, schema: {type: integer}}
      responses:
        200:
          description: A page.
          content:
            application/json:
              schema:
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Order"}}
                  total: {type: integer}
  /orders/{order_id}:
    parameters: [{name: order_id, in: path, required: true, schema: {type: integer}}]
    get:
      operationId: getOrder
      tags: [orders]
      summary: Returns one order.
      responses:
        200: &order
          description: The order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
        404: &missing {description: No order has that id.}
    delete:
      operationId: deleteOrder
      tags: [orders]
      summary: Deletes an order.
      responses: {204: {description: Gone.}, 404: *missing}
  /orders/{order_id}/refunds:
    post:
      operationId: refundOrder
      tags: [orders]
      summary: Pays money back.
      parameters: [{name: order_id, in: path, required: true, schema: {type: integer}}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [cents]
              properties:
                cents: {type: integer, maximum: 9000}
                reason: {type: string}
                to: {required: [iban], properties: {iban: {type: string}, urgent: {type: boolean}}}
      responses: {200: *order, 404: *missing}
  /health:
    get: {operationId: getHealth, tags: [staff], responses: {204: {description: Fine.}}}
components:
  schemas:
    Order:
      properties:
        id: {type: integer}
        total: {type: integer}
        note: {type: string}
        card: {type: string}
        buyer: {$ref: "#/components/schemas/Buyer"}
    Buyer:
      properties:
        login: {type: string}
        email: {type: string}
        api_key: {type: string}
