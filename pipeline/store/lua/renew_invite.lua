-- Replace the project's invite. Workers who have joined keep their tokens.
-- KEYS[2]: invites
-- ARGV: the invite to replace, the new one

if state('invite') == ARGV[1] then
  redis.call('HSET', KEYS[2], ARGV[2], redis.call('HGET', KEYS[2], ARGV[1]))
  redis.call('HDEL', KEYS[2], ARGV[1])
  put('invite', ARGV[2])
end
return 'true'
