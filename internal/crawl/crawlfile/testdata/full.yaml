name: shoes
seeds:
  - https://shop.example/
  - {url: https://shop.example/api/search, method: POST, json: {q: boots}}
seeds_file: urls.csv
sitemaps: [auto]
follow:
  - {css: a.product, priority: 1, each: li, carry: {shelf: h2}}
  - {json: $.next_cursor, param: cursor, paginate: true}
scope:
  hosts: [shop.example]
  include: ['^/(p|list)/']
  exclude: ['[?&]sort=']
  max_depth: 0
  max_pages: 5000
  allow_networks: [10.1.2.3/8, 127.0.0.1]
user_agent: acme-prices/1.0
headers: {x-api-key: {secret: env:API_KEY}, Accept: text/html}
cookies: cookies.txt
shards:
  - {geo: us, locale: en-US, region: us-east-1, failover: [us-west-2]}
  - geo: de
    locale: de-DE
    pool: members
    seeds: [shop.example/de]
    sitemaps: https://shop.example/de.xml
    headers: {accept: '*/*', Accept-Language: de}
    cookies: {session: {secret: secretsmanager:shop/session}}
pools:
  members:
    login: {url: https://shop.example/login, form: {user: "{username}", pass: {password}}}
    logged_out: {css: form#login}
    requests_per_account: 2000
    proxy: {secret: env:PROXY}
    accounts:
      - {name: first, secret: env:SHOP_FIRST}
politeness: {rate: 30/m, concurrency: 3}
retries: {attempts: 2, backoff: 1s}
limits: {timeout: 1m, body: 100MB}
revisit: [{match: '^/list/', every: 1h}, {every: 7d}]
budget: {writes_per_day: 1000000}
history: {keep: 90d}
archive: true
render: ['^/app/']
browser: {secret: env:CDP}
records:
  - type: product
    match: '^/p/'
    each: article.product
    id: sku
    fields:
      sku: {attr: data-sku}
      price: [{jsonld: Product.offers.price, required: true}, {css: .price, type: decimal}]
      stock: {css: 'script#__NEXT_DATA__', json: $.props.stock}
      place: [{seed: shelf}, {seed: category}]
    expect: {price: 95%}
    gone_when: {regex: sold out}
