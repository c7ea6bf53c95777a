-- Store one batch of aggregation, unless another aggregator already has.
-- ARGV: the position before the batch, the position after it,
--   JSON {tallies = {question: JSON}, verdicts = {question: code}, changed = [label],
--   reviewed = position, afresh = whether it replaces all that there is}. After a
--   review it also has skills = {worker: JSON}, crowd = JSON and gold = {answer: [question]}

if number('aggregated') ~= tonumber(ARGV[1]) then
  return 'false'
end
local batch = cjson.decode(ARGV[3])
if batch.afresh then
  redis.call('DEL', K.tallies, K.verdicts .. ':audit', K.verdicts .. ':all')
  for label = 1, #cjson.decode(redis.call('GET', K.spec)).labels do
    redis.call('DEL', K.verdicts .. ':' .. label - 1)
  end
  redis.call('HDEL', K.state, 'crowd')
end
for question, tally in pairs(batch.tallies) do
  redis.call('HSET', K.tallies, question, tally)
end
for question, code in pairs(batch.verdicts) do
  local verdicts, field = verdict_slot(question)
  redis.call('HSET', verdicts, field, code)
end
-- The events don't show that a question is out, nor that a checklist was.
for _, question in ipairs(batch.afresh and redis.call('HKEYS', K.questions) or {}) do
  local verdicts, field = verdict_slot(question)
  if redis.call('SISMEMBER', K.waiting, question) == 1 then
    redis.call('HSET', verdicts, field, 'pending')
  elseif load(K.questions, question).wanted > 0 then
    redis.call('HSETNX', verdicts, field, 'pending')
  end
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
put('aggregated', ARGV[2], 'reviewed', batch.reviewed or number('reviewed'))
return 'true'
