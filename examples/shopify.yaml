# yaml-language-server: $schema=../shared/crawl.schema.json
# Watch every variant's price in a Shopify shop. One request lists 250 products.
name: shopify
seeds: ['https://shop.example/products.json?limit=250']
follow:
  # Asks for page 2, 3 and so on, until one is empty.
  - {param: page, step: 1, paginate: true}
politeness: {rate: 1}
revisit: 24h
budget: {rewrite_unchanged: 30d}    # a revisit that finds nothing new costs almost no writes
records:
  - type: variant
    each: {json: '$.products[*].variants[*]'}
    id: id                          # a SKU may be empty, or shared
    fields:
      id: {json: $.id, type: text}
      product_id: {json: $.product_id, type: text}
      sku: {json: $.sku}
      name: {json: $.title, from: parent}    # the product's; a variant's own title is often "Default Title"
      title: {json: $.title}
      price: {json: $.price, type: decimal, required: true}
      available: {json: $.available, type: boolean}
    expect: {price: 99%}
