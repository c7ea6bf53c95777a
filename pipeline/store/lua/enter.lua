-- Start a panel participant's shift, or recognise one that they have begun.
-- ARGV: worker, token digest, study, session, the dearest price of a task
-- uses: money leases

local name, digest, each = ARGV[1], ARGV[2], tonumber(ARGV[5])
local worker = load(K.workers, name) or {answers = 0, skips = 0, shifts = 0}
local last = worker.shift and load(K.shifts, worker.shift)
if worker.revoked then
  return refuse('access', REVOKED)
elseif redis.call('HGET', K.tokens, digest) == name then
  return 'true'
elseif not worker.shifts then
  return refuse('conflict', 'A worker who came by the plain link has this id.')
elseif last and not last.outcome then
  return refuse('conflict', 'You have a shift open from another submission. Finish that one.')
elseif worker.shifts >= number('shifts_each') then
  return refuse('conflict', 'You have already taken part. Please return this submission.')
elseif state('status') == 'draft' then
  return refuse('conflict', 'This project has not started yet.')
end

local reward, rate, most = number('shift_reward'), number('shift_fee'), number('shift_answers')
local function whole(answers)
  return reward + answers * each + fee_on(reward + answers * each, rate)
end
-- The last shift that the budget covers may be shorter.
while most > 0 and whole(most) > free() do
  most = most - 1
end
local record = {
  number = bump('shifts'), worker = name, study = ARGV[3], session = ARGV[4], started = now,
  reward = reward, rate = rate, most = most, answers = 0, bonus = 0,
  left = most * each, held = whole(most),
}
if record.held > free() or state('status') == 'archived' then
  record.reward, record.most, record.held = 0, 0, 0
  bump('turned_away')
  end_shift(record, 'turned away')
else
  worker.shifts, worker.finished = worker.shifts + 1, nil
  bump('reserved', record.held)
  save(K.shifts, record.number, record)
  redis.call('ZADD', K.on_shift, now + number('shift_ms'), record.number)
  redis.call('ZADD', K.present, now + PRESENCE_MS, name)
  emit('shift', 'worker', name, 'number', record.number, 'outcome', 'started')
end
worker.shift, worker.last = record.number, nil
save(K.workers, name, worker)
redis.call('HSET', K.tokens, digest, name)
return 'true'
