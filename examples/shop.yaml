# yaml-language-server: $schema=../shared/crawl.schema.json
# Watch a shop's prices as American and German visitors see them.
name: shop
seeds: [https://shop.example/list/1]
follow:
  - {css: a.product, priority: 1}   # products before more listings
  - {css: a.next, paginate: true}
shards:
  - {geo: us, locale: en-US}
  - {geo: de, locale: de-DE}        # reads "1.379,08 €" as 1379.08
politeness: {rate: 1}
revisit: 24h
budget: {rewrite_unchanged: 30d}    # a revisit that finds nothing new costs almost no writes
records:
  - type: product
    match: '^/p/'
    each: article.product
    id: sku
    fields:
      sku: {attr: data-sku}
      name: [{jsonld: Product.name}, {css: h1}]   # the first that yields a value
      price: {css: .price, type: decimal, required: true}
      currency: {css: .price, attr: data-currency}
    expect: {name: 95%}             # a redesign that breaks the selector is an alarm
