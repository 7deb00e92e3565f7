# yaml-language-server: $schema=../shared/crawl.schema.json
# Turn a site's documentation into Markdown, one record a page.
name: docs
seeds: [https://shop.example/docs/]
scope:
  include: ['^/docs/']              # follow every link, but only within the docs
politeness: {rate: 1}
budget: {rewrite_unchanged: 30d}    # once you add revisit, one that finds nothing new costs almost no writes
records:
  - type: doc                       # with no id, the URL identifies it
    fields:
      title: h1
      text: {css: main, type: markdown, required: true}   # leaves out the navigation
