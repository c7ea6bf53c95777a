-- Prices, the ledger, and shifts.
-- A shift reserves its whole cost as it starts: its reward, an allowance for its answers, and the
-- platform's fee on both. Its tasks then draw on the allowance, and reserve nothing themselves.

-- As prices.UNAFFORDABLE.
local UNAFFORDABLE = 2e15
-- The shift of the worker who is asking, if they came from a panel.
local shift

-- At the pay in force. As a string, because JSON here would round a large number.
local function cost(question)
  return string.format('%.0f', math.min(question.units * number('price') + question.extra, UNAFFORDABLE))
end

local function price_of(name)
  return cost(load(K.questions, name))
end

local function free()
  return number('budget') - number('spent') - number('reserved')
end

local function affordable(price)
  return tonumber(price) <= (shift and shift.left or free())
end

-- Whether the budget would cover this if every reservation were released.
local function within_reach(price)
  return number('spent') + price <= number('budget')
end

-- The arguments after `amount` are names and values. Returns the entry's number.
local function pay(kind, purpose, worker, amount, ...)
  bump('spent', amount)
  redis.call('HINCRBY', K.purposes, purpose, amount)
  if kind ~= 'fee' then
    redis.call('HINCRBY', K.earned, worker, amount)
  end
  local entry = bump('entries')
  redis.call('XADD', K.ledger, entry .. '-0', 'type', kind, 'time', now, 'worker', worker,
    'purpose', purpose, 'amount', amount, 'spent', number('spent'), 'answers', number('answers'), ...)
  return entry
end

local function fee_on(amount, millionths)
  return math.ceil(amount * millionths / 1e6)
end

-- `outcome` is "abandoned", or else why the worker gets their code. The platform pays the reward
-- for a code. Without one it pays nothing, so the share that was worked is owed as a bonus.
local function end_shift(record, outcome)
  local abandoned = outcome == 'abandoned'
  if abandoned then
    record.reward = math.floor(record.reward * record.answers / math.max(record.most, 1))
  end
  bump('reserved', 0 - record.held)
  record.outcome, record.held, record.left, record.ended = outcome, 0, 0, now
  record.fee = fee_on(record.reward + record.bonus, record.rate)
  if record.reward > 0 then
    pay('shift', 'shift', record.worker, record.reward, 'shift', record.number,
      'through', abandoned and 'bonus' or 'platform')
  end
  if record.fee > 0 then
    pay('fee', 'fee', record.worker, record.fee, 'shift', record.number)
  end
  save(K.shifts, record.number, record)
  redis.call('ZREM', K.on_shift, record.number)
  emit('shift', 'worker', record.worker, 'number', record.number, 'outcome', outcome)
end

