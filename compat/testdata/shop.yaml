# The tests put their own server's address in place of PROXY, and the secret's name in place of ACCOUNT.
name: shop
seeds:
  - http://shop.example/list
  - http://shop.example/api/reviews
  - {url: http://shop.example/search, form: {q: mugs}}
sitemaps: [http://shop.example/sitemap.xml]
scope: {max_depth: 2}
follow:
  - {each: li.item, css: a, carry: {shelf: .shelf}}
  - a.more
  - {json: $.next, param: cursor, paginate: true}
shards:
  - {geo: us, pool: visitors, locale: en-US}
  - {geo: de, pool: members, locale: de-DE, region: us-west-2, failover: [us-east-1]}
pools:
  visitors: {proxy: PROXY}
  members:
    proxy: PROXY
    login: {url: http://shop.example/login, form: {user: "{username}", pass: "{password}"}}
    logged_out: form#login
    requests_per_account: 5000
    accounts: [{name: first, secret: ACCOUNT}]
politeness: {rate: unlimited}
retries: {attempts: 10, backoff: 1h}
revisit: 24h
history: {keep: 90d}
budget: {writes_per_day: 1000000}
archive: true
records:
  - type: product
    match: '^/list'
    each: li.item
    id: sku
    fields: {sku: {attr: data-sku}, label: a}
  - type: product
    match: '^/p/'
    id: sku
    fields:
      sku: .sku
      price: {css: .price, type: decimal}
      stock: {css: .stock, type: integer}
      tags: {css: .tag, many: true}
      shelf: {seed: shelf}
    expect: {price: 90%}
  - type: review
    match: '^/api/reviews'
    each: {json: '$.reviews[*]'}
    id: id
    fields: {id: {json: $.id}, stars: {json: $.stars, type: integer}}
