# yaml-language-server: $schema=../shared/crawl.schema.json
# Page through a JSON API that answers {"items": [...], "next_cursor": "..."}.
name: api
seeds: [https://shop.example/api/products]
headers: {Accept: application/json}
follow:
  # Repeats the request with ?cursor=..., until the answer has none.
  - {json: $.next_cursor, param: cursor, paginate: true}
politeness: {rate: 1}
budget: {rewrite_unchanged: 30d}    # once you add revisit, one that finds nothing new costs almost no writes
records:
  - type: product
    each: {json: '$.items[*]'}      # paths below start at the item
    id: sku
    fields:
      sku: {json: $.sku}
      name: {json: $.name}
      price: {json: $.price, type: decimal, required: true}
      currency: {json: $.currency}
      link: {json: $.url, type: url}
