-- The question of a task whose media the worker may see: the one they hold, or last answered.
-- ARGV: token digest, task number

local name = redis.call('HGET', K.tokens, ARGV[1])
local worker, id = name and load(K.workers, name), tonumber(ARGV[2])
if not worker or worker.revoked then
  return refuse('access', 'This worker token is not valid. Join the project again.')
elseif worker.held ~= id and worker.last ~= id then
  return refuse('missing', 'You have no such task. Ask for the next one.')
end
return cjson.encode(load(K.tasks, id).question)
