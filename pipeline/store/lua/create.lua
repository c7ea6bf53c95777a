-- Create a project, once for each Idempotency-Key. Returns its id.
-- KEYS[2..4]: projects, invites, requests
-- ARGV: id, invite, Idempotency-Key, digest of the request, the spec, then the state's names and values

local id, invite, key, digest = unpack(ARGV, 1, 4)
local earlier = key ~= '' and load(KEYS[4], key)
if earlier then
  if earlier.digest ~= digest then
    return refuse('conflict', 'This Idempotency-Key was used for another request. Use a new one.')
  end
  return cjson.encode(earlier.id)
end
if redis.call('EXISTS', K.state) == 0 then
  put('invite', invite, 'created', now, unpack(ARGV, 6))
  redis.call('SET', K.spec, ARGV[5])
  redis.call('ZADD', KEYS[2], now, id)
  redis.call('HSET', KEYS[3], invite, id)
  if key ~= '' then
    save(KEYS[4], key, {id = id, digest = digest})
  end
  emit('create', 'spec', ARGV[5])
end
return cjson.encode(id)
