# yaml-language-server: $schema=../shared/crawl.schema.json
# Watch a job board, and learn when a vacancy is taken down.
name: jobs
seeds: [https://jobs.example/api/jobs]
follow:
  - {param: page, step: 1, paginate: true}
  - {each: {json: '$.jobs[*]'}, url: '/api/jobs/{id}'}
politeness: {rate: 1}
revisit: 6h
budget: {rewrite_unchanged: 30d}    # a revisit that finds nothing new costs almost no writes
records:
  - type: job                       # from the listing
    match: '^/api/jobs($|\?)'
    each: {json: '$.jobs[*]'}
    id: id
    unlisted: gone                  # once two whole passes in a row lack it, even if its own page still answers
    fields:
      id: {json: $.id, type: text}
      title: {json: $.title, required: true}
      location: {json: $.location}
  - type: job                       # the same record, from its own page
    match: '^/api/jobs/'
    id: id
    fields:
      id: {json: $.id, type: text}
      description: {json: $.description, type: markdown}
