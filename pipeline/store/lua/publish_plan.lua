-- Replace the queue, unless another plan was published since this one's snapshot.
-- ARGV: from the snapshot, the plan count, the length of `recent`, the event position and the
--   model count; then JSON {entries = [[name, JSON]], presumed = [name], depth, serial,
--   priced_out, outlook = JSON, progress = JSON or null}, as plans.py describes

if number('plans') ~= tonumber(ARGV[1]) then
  return 'false'
end
local plan = cjson.decode(ARGV[5])

local function lane(question)
  return plan.serial and string.gsub(question, 'p%d+', '') or question
end

-- Workers went on taking questions from the old queue while this plan was made.
local busy = {}
for _, question in ipairs(redis.call('LRANGE', K.recent, ARGV[2], -1)) do
  busy[lane(question)] = true
end
put('plan_taken', redis.call('LLEN', K.recent))
redis.call('DEL', K.queue, K.recent)
local entries = {}
for _, entry in ipairs(plan.entries) do
  if not busy[lane(entry[1])] then
    table.insert(entries, entry[2])
  end
end
-- `unpack` takes only a few thousand values.
for start = 1, #entries, 1000 do
  redis.call('RPUSH', K.queue, unpack(entries, start, math.min(start + 999, #entries)))
end
for _, pair in ipairs(plan.presumed) do
  emit('presume', 'question', pair)
end
bump('plans')
redis.call('SET', K.fresh, 1, 'PX', 3000)
redis.call('SET', K.outlook, plan.outlook)
if plan.progress ~= cjson.null then
  redis.call('RPUSH', K.progress, plan.progress)
end
put('plan_events', ARGV[3], 'plan_models', ARGV[4],
  'plan_depth', plan.depth, 'plan_exhausted', #plan.entries < plan.depth and 1 or 0,
  'plan_priced_out', plan.priced_out and 1 or 0)
return 'true'
