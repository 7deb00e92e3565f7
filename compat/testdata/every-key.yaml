# Each key of fda9c9b, and each way to write a value. It is checked and never run.
name: every-key
seeds:
  - shop.example/sale
  - {url: https://shop.example/api, json: {q: boots}}
  - {url: https://shop.example/search, form: {q: boots, size: [9, 10]}}
  - {url: https://shop.example/soap, method: POST, body: '<all/>', content_type: text/xml}
seeds_file: urls.csv
sitemaps: [auto, https://shop.example/news.xml]
follow:
  - a.next
  - {css: a, attr: href, regex: '^/p/.*', priority: -5}
  - {xpath: '//a/@href', paginate: true}
  - {jsonld: Product.url}
  - {json: $.next, param: cursor}
  - {each: li, css: a, carry: {list_price: {css: .price, type: decimal}}}
scope:
  hosts: [shop.example, '*.shop.example']
  include: '^/'
  exclude: ['^/cart']
  max_depth: none
  max_pages: 1_000
  allow_networks: [10.0.0.0/8, 192.168.1.7]
shards:
  - {geo: us, locale: en-US, region: us-east-1, failover: [us-west-2], seeds_file: [urls.csv], sitemaps: []}
  - {geo: no, pool: members, seeds: [https://shop.example/no/], headers: {X-Geo: no}, cookies: {currency: NOK}}
pools:
  members:
    login: {url: https://shop.example/login, form: {user: "{username}", pass: "{password}"}}
    logged_out: {from_url: /login}
    requests_per_account: 2000
    proxy: {secret: env:PROXY}
    accounts: [{name: first, secret: secretsmanager:shop/first}]
user_agent: shop-watch/1
headers: {Accept: text/html, X-Api-Key: {secret: env:API_KEY}}
cookies: {currency: EUR, session: {secret: secretsmanager:shop/session}}
politeness: {rate: 30/m, concurrency: 4}
retries: {attempts: 3, backoff: 500ms}
limits: {timeout: 20s, body: 500KB}
revisit: [{match: '^/list/', every: 1h30m}, {match: '^/old/', every: never}, {every: 2w}]
budget: {writes_per_day: 1e6}
history: {keep: forever}
archive: true
render: ['^/app/']
browser: {secret: secretsmanager:cdp}
records:
  - preset: product
    match: '^/p/'
    fields: {price: {required: true}}
    gone_when: {regex: 'no longer available'}
  - type: offer
    each: {css: li.offer}
    id: [sku, seller]
    fields:
      sku: {from_url: '/p/(\d+)'}
      seller: [{jsonld: Offer.seller.name}, {css: .seller, type: text}]
      stock: {css: script, json: $.stock, type: integer}
      price: {seed: list_price, type: decimal}
      used: {attr: data-used, type: boolean}
      images: {xpath: './/img/@src', type: url, many: true}
      listed: {css: time, regex: '\d+-\d+-\d+', type: date}
      notes: {css: .notes, type: markdown}
    expect: {seller: 95%, price: 0.9}
