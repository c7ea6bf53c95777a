-- End expired leases and shifts, and settle questions that no remaining worker may answer.
-- Such a question stays open: a newcomer can still add an answer, up to the overlap.
-- Returns the position of the newest event.
-- uses: money leases

expire_leases(1000)
for _, id in ipairs(redis.call('ZRANGEBYSCORE', K.on_shift, '-inf', now, 'LIMIT', 0, 1000)) do
  local abandoned = load(K.shifts, id)
  let_go(load(K.workers, abandoned.worker))
  end_shift(abandoned, 'abandoned')
end
redis.call('ZREMRANGEBYSCORE', K.present, '-inf', now)
-- Few workers can have had any one question, so a sample of a large crowd is enough.
local remaining = redis.call('ZRANGE', K.present, 0, 199)

local function answerable(question)
  for _, worker in ipairs(offered(question, price_of(question)) and remaining or {}) do
    if may_have(worker, question) then
      return true
    end
  end
end

for _, name in ipairs(redis.call('ZINTER', 2, K.open, K.waiting)) do
  if not answerable(name) then
    local question = load(K.questions, name)
    if question.taken == question.answers then
      redis.call('SREM', K.waiting, name)
      emit('settle', 'question', name, 'reason', 'no worker')
    end
  end
end
return cjson.encode(number('events'))
