package redis

import goredis "github.com/redis/go-redis/v9"

// prelude begins every script. It refuses a caller that has seen more than the server now has, and then starts
// a new generation, so that every other process is refused too. The script's own arguments follow ARGV[4].
const prelude = `
local position, items, keys, due, expiries = unpack(KEYS)
local stored = redis.call('HMGET', position, 'generation', 'writes')
local generation, writes = stored[1] or '', tonumber(stored[2] or 0)
local seenGeneration, seenWrites, newGeneration, now = ARGV[1], tonumber(ARGV[2]), ARGV[3], ARGV[4]
if seenGeneration ~= '' and (generation ~= seenGeneration or writes < seenWrites) then
	if generation == '' or generation == seenGeneration then
		redis.pcall('HSET', position, 'generation', newGeneration, 'lost', now)
	end
	return redis.error_reply('` + codeLost + ` writes are missing')
end
local reply = {'', ''}
local function answer(value) reply[#reply + 1] = value end
`

// ending answers with the position, and then the script's own results.
const ending = `
reply[1], reply[2] = generation, string.format('%d', writes)
return reply`

// changing is what the scripts that write share.
const changing = `
local function head(value) return string.match(value, '^(%Z*)%z(%Z*%z%Z*%z)(%Z*)') end
local function unindex(key, value)
	local _, place, expires = head(value)
	if place ~= '\0\0' then redis.call('ZREM', due, place .. key) end
	if expires ~= '0' then redis.call('ZREM', expiries, key) end
end
local function remove(key, value)
	redis.call('HDEL', items, key)
	redis.call('ZREM', keys, key)
	unindex(key, value)
end
local function put(key, old, value)
	-- A full server refuses only a script's first write, so this one goes first and nothing is left half done.
	redis.call('HSET', items, key, value)
	if old then unindex(key, old) else redis.call('ZADD', keys, 0, key) end
	local _, place, expires = head(value)
	if place ~= '\0\0' then redis.call('ZADD', due, 0, place .. key) end
	if expires ~= '0' then redis.call('ZADD', expiries, expires, key) end
end
local function count()
	if generation == '' then
		generation = newGeneration
		redis.call('HSET', position, 'generation', generation)
	end
	writes = redis.call('HINCRBY', position, 'writes', 1)
end
`

// getScript takes keys, and gives each one's item or nothing.
const getScript = `
for i = 5, #ARGV do answer(redis.call('HGET', items, ARGV[i]) or '') end`

// rangeScript takes two bounds, and the most items and bytes. It gives keys and items in turn, and
// then the last key again if there may be more, or else nothing.
const rangeScript = `
local most, room = tonumber(ARGV[7]), tonumber(ARGV[8])
local last = ''
for i, key in ipairs(redis.call('ZRANGEBYLEX', keys, ARGV[5], ARGV[6], 'LIMIT', 0, most)) do
	local value = redis.call('HGET', items, key) or ''
	answer(key)
	answer(value)
	room = room - #value
	if i == most or room <= 0 then
		last = key
		break
	end
end
answer(last)`

// dueScript takes two bounds and a limit, and gives the index's members.
const dueScript = `
for _, member in ipairs(redis.call('ZRANGEBYLEX', due, ARGV[5], ARGV[6], 'LIMIT', 0, ARGV[7])) do answer(member) end`

// writeScript takes a key, a condition and an item for each write, where no item is a delete. It gives the
// keys of the writes whose conditions did not hold.
const writeScript = changing + `
local changed = false
for i = 5, #ARGV, 3 do
	local key, condition, value = ARGV[i], ARGV[i + 1], ARGV[i + 2]
	local old = redis.call('HGET', items, key)
	local token = old and head(old) or ''
	if token == (head(value) or '') then
		-- This is a retry of a write that was applied, or a delete of nothing.
	elseif token ~= condition then
		answer(key)
	elseif value == '' then
		remove(key, old)
		changed = true
	else
		put(key, old, value)
		changed = true
	end
end
if changed then count() end`

// expireScript takes a time, deletes some of the items that have expired by then, and gives their keys.
const expireScript = changing + `
local expired = redis.call('ZRANGEBYSCORE', expiries, '-inf', ARGV[5], 'LIMIT', 0, 500)
for _, key in ipairs(expired) do
	local value = redis.call('HGET', items, key)
	if value then remove(key, value) else redis.call('ZREM', expiries, key) end
	answer(key)
end
if #expired > 0 then count() end`

// renewScript takes a generation, and starts a new one if the tables still have that one, or none.
const renewScript = `
if generation == '' or generation == ARGV[5] then
	generation = newGeneration
	redis.call('HSET', position, 'generation', generation)
end`

type scripts struct {
	get, between, due, write, expire, renew *goredis.Script
}

func newScripts() scripts {
	script := func(body string) *goredis.Script { return goredis.NewScript(prelude + body + ending) }
	return scripts{
		get: script(getScript), between: script(rangeScript), due: script(dueScript),
		write: script(writeScript), expire: script(expireScript), renew: script(renewScript),
	}
}
