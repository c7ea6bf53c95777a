-- Questions and leases.
-- A question's `taken` counts its paid answers and its live leases, and a new lease needs `taken`
-- to be below `wanted`. A task `reserves` when its lease holds such a place and its price; one
-- reopened by an undo may already have both. Gold takes no place.

-- A worker with no task still counts as remaining for this long; a waiting page asks sooner.
local PRESENCE_MS = 10000

local REVOKED = 'The operator has withdrawn your access to this project.'

local function withheld(question)
  return redis.call('SISMEMBER', K.withheld, example_of(question)) == 1
end

local function offered(question, price)
  return within_reach(price) and not withheld(question)
    and (is_audit(question) or state('label:' .. label_of(question)) ~= 'stopped')
end

local function new_question(entry)
  return {
    wanted = 0, taken = 0, answers = 0, skips = 0,
    units = entry.units, extra = entry.extra, parts = entry.parts, hint = entry.hint,
  }
end

-- Change a question's counts, and file it wherever they put it.
local function adjust(name, change)
  local question = load(K.questions, name)
  for field, by in pairs(change) do
    question[field] = question[field] + by
  end
  save(K.questions, name, question)
  local done = question.ruled or question.answers >= question.wanted
  local aside = not done and question.skips >= number('max_skips')
  if question.skips > 0 or (change.skips or 0) < 0 then
    redis.call(aside and 'SADD' or 'SREM', K.aside, name)
  end
  if done or aside or question.taken >= question.wanted then
    redis.call('ZREM', K.open, name)
  else
    redis.call('ZADD', K.open, bump('openings'), name)
  end
  if (done or aside) and redis.call('SREM', K.waiting, name) == 1 and aside then
    emit('settle', 'question', name, 'reason', 'skipped')
  end
end

local function is_gold(task)
  return task.purpose == 'gold' or task.purpose == 'qualification'
end

local function adjust_for(task, change)
  if not is_gold(task) then
    adjust(task.question, change)
  end
end

-- To a worker, the audit's copy of a question is the same question.
local function had_field(question, worker)
  return string.gsub(question, '^a', '') .. ' ' .. worker
end

-- Let a task that was never answered come back to its worker.
local function put_back(id, task)
  redis.call('HSET', K.had, had_field(task.question, task.worker), -id)
end

local function may_have(worker, question)
  return (tonumber(redis.call('HGET', K.had, had_field(question, worker))) or -1) < 0
end

local function begin_lease(id, task, reserves)
  task.awaited, task.reserves, task.expires = true, reserves, now + number('lease_ms')
  save(K.tasks, id, task)
  redis.call('HSET', K.had, had_field(task.question, task.worker), id)
  redis.call('ZADD', K.leases, task.expires, id)
  redis.call('ZADD', K.present, task.expires, task.worker)
  if reserves then
    bump('reserved', task.shift and 0 or task.price)
    adjust_for(task, {taken = 1})
  end
end

-- Returns the number of places that this frees, which the caller gives back to the question.
local function end_lease(id, task)
  local freed = task.reserves and 1 or 0
  if task.reserves and not task.shift then
    bump('reserved', 0 - task.price)
  end
  redis.call('ZREM', K.leases, id)
  task.reserves, task.expires = nil, nil
  return freed
end

-- End a lease without an answer. The task stays `awaited`, so a late answer can still come.
local function release(id, task)
  local freed = end_lease(id, task)
  save(K.tasks, id, task)
  adjust_for(task, {taken = -freed})
  if task.purpose == 'qualification' then
    put_back(id, task)
  end
end

local function stopped(worker)
  return worker.standing ~= nil and worker.standing ~= 'reinstated'
end

local function let_go(worker)
  local task = worker.held and load(K.tasks, worker.held)
  if task and task.expires then
    release(worker.held, task)
  end
end

-- The caller saves the worker.
local function set_standing(name, worker, standing)
  worker.standing = standing
  if stopped(worker) then
    let_go(worker)
  end
  redis.call('ZREM', K.present, name)
  emit('standing', 'worker', name, 'value', standing)
end

local function expire_leases(most)
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', K.leases, '-inf', now, 'LIMIT', 0, most)) do
    release(id, load(K.tasks, id))
  end
end

