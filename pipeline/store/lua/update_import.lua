-- Change an unfinished import job. With a revision, also make that the project's collection:
-- this one step is all that an import changes. Returns false if the job had already ended.
-- ARGV: job id, JSON of the fields to set, [the revision built on, the new one, examples, parts]

local id, revision = ARGV[1], ARGV[4]
local job = load(K.jobs, id)
if job.state == 'done' or job.state == 'failed' then
  return cjson.encode(revision ~= nil and state('collection') == revision)
elseif revision and (state('collection') or '') ~= ARGV[3] then
  return 'false'
end
for field, value in pairs(cjson.decode(ARGV[2])) do
  job[field] = value
end
save(K.jobs, id, job)
if job.state == 'done' or job.state == 'failed' then
  redis.call('LREM', K.imports, 0, id)
end
if revision then
  put('collection', revision, 'previous_collection', ARGV[3],
    'examples', ARGV[5], 'parts', ARGV[6])
  bump('epoch')
  emit('import', 'job', id, 'collection', revision)
end
return 'true'
