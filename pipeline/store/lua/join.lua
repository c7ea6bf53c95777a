-- Add a worker, or recognise one. The token derives from the name and the secret.
-- ARGV: worker, token digest
-- uses: money leases

local name, digest = ARGV[1], ARGV[2]
local worker = load(K.workers, name)
if worker and worker.revoked then
  return refuse('access', REVOKED)
elseif not worker and state('panel_only') == '1' then
  return refuse('conflict', 'This project takes workers from a panel only. Use the link in the study.')
elseif not worker then
  save(K.workers, name, {answers = 0, skips = 0})
  redis.call('HSET', K.tokens, digest, name)
  redis.call('ZADD', K.present, now + PRESENCE_MS, name)
elseif redis.call('HGET', K.tokens, digest) ~= name then
  return refuse('conflict', 'That name is taken. Choose another, or use the same secret as before.')
end
return 'true'
