# The tests put their own server's address in place of PROXY.
name: lamps
seeds: [http://lamps.example/lamp/L1, http://lamps.example/lamp/L2]
shards: [{pool: visitors}]
pools:
  visitors: {proxy: PROXY}
politeness: {rate: unlimited}
revisit: 24h
archive: true
records:
  - preset: product
