-- Questions whose answer is known, dealt among the real ones to check a worker.

-- The chance of gold before a worker's first review, as screening.CARELESS_SHARE.
local FIRST_GOLD_RATE = 0.08

-- The label to give the worker next, while their run of it lasts.
local function running_label(worker)
  return worker.label and worker.run < number('run_length') and worker.label or nil
end

-- From 0 to 1. The salt keeps a worker from working out which tasks are gold.
local function lot(...)
  local digest = redis.sha1hex(table.concat({state('salt'), number('tasks'), ...}, ' '))
  return tonumber(string.sub(digest, 1, 8), 16) / 2 ^ 32
end

-- One of the label that the worker is on comes first, or a change of label would give gold away.
local function gold_from(list, name, label)
  local questions, other = redis.call('LRANGE', list, 0, -1), nil
  local start = math.floor(lot(name, 'which') * #questions)
  for step = 0, #questions - 1 do
    local question = questions[(start + step) % #questions + 1]
    local fits = label_of(question) == label
    if (fits or not other) and may_have(name, question) and affordable(price_of(question))
      and not withheld(question) then
      if fits or not label then
        return question
      end
      other = question
    end
  end
  return other
end

-- "Yes" and "no" take turns, so that always giving one answer shows.
local function pick_gold(name, turn, sources, label)
  for _, answer in ipairs(turn % 2 == 0 and {'yes', 'no'} or {'no', 'yes'}) do
    for _, source in ipairs(sources) do
      local question = gold_from(K.gold .. ':' .. source .. ':' .. answer, name, label)
      if question then
        return question
      end
    end
  end
end

local function qualifying(worker)
  return not worker.standing and (worker.tested or 0) < number('qualification')
end

-- Returns a question and its purpose, or nil if the worker should do real work now.
local function deal_gold(name, worker)
  if qualifying(worker) then
    return pick_gold(name, lot(name, 'side') < 0.5 and 0 or 1, {'operator'}), 'qualification'
  end
  local skill = load(K.skills, name)
  local rate = skill and skill.gold_rate or FIRST_GOLD_RATE
  if worker.standing ~= 'reinstated' and lot(name) < rate then
    return pick_gold(name, worker.gold or 0, {'operator', 'promoted'}, running_label(worker)), 'gold'
  end
end

