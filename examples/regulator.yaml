# yaml-language-server: $schema=../shared/crawl.schema.json
# Keep every PDF that a regulator publishes. `trawl diff` shows what a new edition changed.
name: regulator
seeds: [https://regulator.example/rules/]
follow:
  - {css: a.next, paginate: true}
  - each: li.rule                   # takes each link together with its title
    css: a
    carry: {title: {css: a}}
politeness: {rate: 1}
revisit: 24h
budget: {rewrite_unchanged: 30d}    # a revisit that finds nothing new costs almost no writes
limits: {body: 50MB}                # a larger file fails, and is never kept in part
records:
  - type: rule
    match: '(?i)\.pdf($|\?)'
    preset: file                    # sha256, size, content_type, text, stored and no_text
    fields:
      title: {seed: title}
