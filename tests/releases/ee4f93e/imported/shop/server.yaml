# yaml-language-server: $schema=../spec.schema.json
spec: 1

server:
  name: shop
  version: "1.0.0"
  title: Shop
  lean: true
  max_result_bytes: 32000
  allow:
    undescribed-argument: The API has it so.
    integer-id: The API has it so.

env:
  SHOP_URL:
    type: string
    default: https://shop.example.com
    description: The API's base URL.
  SHOP_TOKEN:
    type: secret
    optional: true
    description: A bearer token for the API.

upstreams:
  shop:
    url: "{SHOP_URL}"
    auth: {bearer: SHOP_TOKEN}
