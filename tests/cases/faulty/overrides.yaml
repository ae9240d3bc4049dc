spec: 1
server: shop
env:
  KEY: secret
upstreams:
  by_header:
    url: https://shop.example.com
    auth: {key: KEY, header: X-Key}
    headers: {X-Store: "{caller.tenant}", Accept-Language: en}
  by_query: {url: "https://shop.example.com", auth: {key: KEY, query: key}}
  by_cookie: {url: "https://shop.example.com", auth: {key: KEY, cookie: session}}
tools:
  choose_tenant:
    effect: read
    input: {store: {type: string, optional: true}}
    http: {upstream: by_header, call: GET /orders, headers: {x_store: "store-{store}"}}
  choose_header_key:
    effect: read
    input: {text: string}
    http: {upstream: by_header, call: GET /orders, headers: {X-Key: "{text}"}}
  choose_query_key:
    effect: read
    input: {key: string}
    http: {upstream: by_query, call: GET /orders}
  choose_renamed_query_key:
    effect: notify
    input: {text: string}
    http: {upstream: by_query, call: POST /orders, query: {key: "{text}"}}
  choose_cookie:
    effect: read
    input: {text: string}
    http: {upstream: by_cookie, call: GET /orders, cookies: {session: "{text}"}}
  # These two are sound: a fixed value is the spec's own, and a body is not the query.
  fix_language:
    effect: read
    http: {upstream: by_header, call: GET /orders, headers: {Accept-Language: fr}}
  store_key:
    effect: notify
    input: {key: string}
    http: {upstream: by_query, call: POST /settings}
