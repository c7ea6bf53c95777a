-- Store one batch of aggregation, unless another aggregator already has.
-- ARGV: the position before the batch, the position after it,
--   JSON {tallies = {question: JSON}, verdicts = {question: code}, changed = [label]}. After a
--   review it also has skills = {worker: JSON}, crowd = JSON and gold = {answer: [question]}

if number('aggregated') ~= tonumber(ARGV[1]) then
  return 'false'
end
local batch = cjson.decode(ARGV[3])
for question, tally in pairs(batch.tallies) do
  redis.call('HSET', K.tallies, question, tally)
end
for question, code in pairs(batch.verdicts) do
  local verdicts, field = verdict_slot(question)
  redis.call('HSET', verdicts, field, code)
end
for _, label in ipairs(batch.changed) do
  redis.call('HSET', K.changed, label, ARGV[2])
end
for worker, skill in pairs(batch.skills or {}) do
  redis.call('HSET', K.skills, worker, skill)
end
if batch.crowd then
  put('crowd', batch.crowd)
end
for answer, questions in pairs(batch.gold or {}) do
  redis.call('DEL', K.gold .. ':promoted:' .. answer)
  if #questions > 0 then
    redis.call('RPUSH', K.gold .. ':promoted:' .. answer, unpack(questions))
  end
end
put('aggregated', ARGV[2])
return 'true'
