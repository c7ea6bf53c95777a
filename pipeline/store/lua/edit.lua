-- Replace the project's spec, unless another edit came first.
-- ARGV: the version that was edited, the new spec, JSON of a job that refits the collection or "",
--   then the names and values that the state takes from the spec

if redis.call('GET', K.spec) == ARGV[2] then
  return 'true'
elseif number('spec_version') ~= tonumber(ARGV[1]) then
  return 'false'
end
local needed = cjson.decode(ARGV[2]).qualification
if state('status') == 'running' and number('gold') < needed then
  return refuse('conflict', 'The qualification round needs ' .. needed .. ' gold questions. Add gold first.')
end
redis.call('SET', K.spec, ARGV[2])
put(unpack(ARGV, 4))
bump('spec_version')
bump('epoch')
emit('spec', 'spec', ARGV[2])
if ARGV[3] ~= '' and (state('collection') or redis.call('EXISTS', K.imports) == 1) then
  local job = cjson.decode(ARGV[3])
  job.created = now
  save(K.jobs, job.id, job)
  redis.call('RPUSH', K.imports, job.id)
end
return 'true'
