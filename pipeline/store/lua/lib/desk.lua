-- What every request of a worker shares: who asks, and what they are handed next.
-- ARGV[1] is the digest of the worker's token.

-- The sweep catches up on expired leases. A request does a bounded share.
local EXPIRIES = 20
-- As duties.QUEUED_SECONDS.
local QUEUED_MS = 10000
-- How far down the queue a worker looks for the label that they are on.
local LOOKAHEAD = 24
-- A participant who has had no task for this long gets their code.
local PATIENCE_MS = 120000

local name = redis.call('HGET', K.tokens, ARGV[1])
if not name then
  return refuse('access', 'This worker token is not valid. Join the project again.')
end
local worker = load(K.workers, name)
if worker.revoked then
  return refuse('access', REVOKED)
end
fetch('status', 'epoch', 'refunds', 'budget', 'spent', 'reserved', 'price', 'events', 'entries',
  'answers', 'tasks', 'openings', 'lease_ms', 'run_length', 'max_skips', 'qualification', 'salt',
  'plan_exhausted', 'plan_depth', 'spec_version', 'collection')
shift = worker.shift and load(K.shifts, worker.shift)
expire_leases(EXPIRIES)

local function held_task()
  local task = worker.held and load(K.tasks, worker.held)
  if task and task.expires and task.expires <= now then
    release(worker.held, task)
  end
  if task and task.expires then
    return task
  end
  worker.held = nil
end

-- Questions under way come first. The worker has had every one below their cursor, and one that
-- gains room moves to the end, so a backlog is never scanned twice.
local function open_question()
  -- After the operator acts, or a refund, some that were passed may be on offer again.
  local funding = state('epoch') .. ' ' .. number('refunds')
  if worker.funding ~= funding then
    worker.funding, worker.cursor = funding, 0
  end
  while true do
    local after = '(' .. worker.cursor
    local found = redis.call('ZRANGEBYSCORE', K.open, after, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)
    if #found == 0 or (may_have(name, found[1]) and offered(found[1], price_of(found[1]))) then
      return found[1]
    end
    worker.cursor = found[2]
  end
end

-- Take the first entry off the queue, and make room in its question for the answers that it wants.
-- With `leasing`, the lease that follows files it.
local function begin_question(entry, leasing)
  local question = load(K.questions, entry.name) or new_question(entry)
  local more = math.max(entry.wanted - question.wanted, 0)
  if is_audit(entry.name) then
    bump('audit_begun', more)
  end
  local verdicts, field = verdict_slot(entry.name)
  redis.call('LPOP', K.queue)
  redis.call('HSET', verdicts, field, 'pending')
  redis.call('SADD', K.waiting, entry.name)
  redis.call('RPUSH', K.recent, entry.name)
  question.wanted = question.wanted + more
  save(K.questions, entry.name, question)
  if not leasing then
    adjust(entry.name, {})
  end
end

local function audit_has_room()
  local allowed = number('audit_answers') + number('audit_share') * number('answers')
  return number('audit_begun') + 1 <= allowed
end

-- The queue's first entry, once one of this label, if it is near, has been moved there.
local function first_entry(label)
  local first, ending = redis.call('LINDEX', K.queue, 0), label and 'l' .. label .. '"'
  if first and label and not string.find(first, ending, 1, true) then
    for _, entry in ipairs(redis.call('LRANGE', K.queue, 1, LOOKAHEAD - 1)) do
      if string.find(entry, ending, 1, true) then
        redis.call('LREM', K.queue, 1, entry)
        redis.call('LPUSH', K.queue, entry)
        return entry
      end
    end
  end
  return first
end

-- The first that this worker may have, and its entry. Those that they may not are opened to others.
local function planned_question()
  local label = running_label(worker)
  while true do
    local entry = cjson.decode(first_entry(label) or 'false')
    if not entry then
      return nil
    end
    local question = load(K.questions, entry.name) or new_question(entry)
    if question.ruled or question.taken >= entry.wanted or not offered(entry.name, cost(entry))
      or (is_audit(entry.name) and not audit_has_room()) then
      redis.call('LPOP', K.queue)
    elseif may_have(name, entry.name) and question.skips < number('max_skips') then
      return entry.name, entry
    else
      begin_question(entry)
    end
  end
end

local function lease(question, purpose)
  local record = load(K.questions, question)
  local put_back_id = tonumber(redis.call('HGET', K.had, had_field(question, name)))
  purpose = purpose or (is_audit(question) and 'audit') or (record.taken > 0 and 'repeat' or 'first')
  worker.held = put_back_id and -put_back_id or bump('tasks')
  local task = {question = question, worker = name, price = cost(record), purpose = purpose}
  task.shift = worker.shift
  local label = label_of(question)
  worker.label, worker.run = label, label == running_label(worker) and worker.run + 1 or 1
  begin_lease(worker.held, task, true)
  return task
end

local function nothing_can_come()
  local planned = state('plan_exhausted') == '1' and number('plan_events') == number('events')
  return (planned or not state('collection'))
    and redis.call('EXISTS', K.leases, K.waiting, K.imports) == 0
end

-- Returns a task, or nil and the status that says why there is none.
local function next_task()
  local task = held_task()
  if shift and (shift.outcome or shift.answers >= shift.most) then
    return nil, 'finished'
  elseif task then
    return task
  elseif stopped(worker) or state('status') == 'archived' then
    return nil, 'finished'
  elseif state('status') ~= 'running' then
    return nil, 'paused'
  elseif worker.finished == state('epoch') or not within_reach(number('price')) then
    return nil, 'finished'
  end
  local question, entry = open_question(), nil
  if not question then
    question, entry = planned_question()
  end
  if not question then
    return nil, nothing_can_come() and 'finished' or 'wait'
  end
  -- Gold is dealt only while there is real work, or it would keep a finished project going.
  local gold, purpose = deal_gold(name, worker)
  if gold then
    worker.gold = (worker.gold or 0) + 1
    return lease(gold, purpose)
  elseif qualifying(worker) then
    return nil, number('reserved') > 0 and 'wait' or 'finished'
  elseif not affordable(entry and cost(entry) or price_of(question)) then
    return nil, shift and 'finished' or 'wait'
  elseif entry then
    begin_question(entry, true)
  end
  return lease(question)
end

-- True when the caller should send the one Celery message that starts background work.
local function wake()
  local running_low = not emitted and state('status') == 'running' and state('plan_exhausted') ~= '1'
    and redis.call('LLEN', K.queue) * 2 < number('plan_depth')
  return (emitted or running_low)
    and redis.call('SET', K.queued .. ':aggregate', 1, 'NX', 'PX', QUEUED_MS) ~= false
end

-- Ends the shift once no more can come of it. Returns the status to give.
local function keep_shift(status)
  shift.idle = status and (shift.idle or now)
  if status == 'finished' or (status and now - shift.idle >= PATIENCE_MS) then
    let_go(worker)
    local done = shift.most == number('shift_answers') and shift.answers >= shift.most
    end_shift(shift, done and 'done' or stopped(worker) and 'stopped' or 'no more work')
    return 'finished'
  end
  save(K.shifts, shift.number, shift)
  redis.call('ZADD', K.on_shift, now + number('shift_ms'), shift.number)
  return status
end

-- Time with a task, or waiting for one, counts as work. A long gap is a break.
local function keep_time(working)
  worker.busy = (worker.busy or 0) + math.min(now - (worker.seen or now), number('lease_ms'))
  worker.seen = working and now or nil
end

local function reply(fields)
  local task, status = next_task()
  if shift and not shift.outcome then
    status = keep_shift(status)
  end
  keep_time(task or status == 'wait')
  if task then
    fields.task = {
      number = worker.held, question = task.question, price = task.price,
      expires = task.expires, previous = task.answer,
      tested = task.purpose == 'qualification' and (worker.tested or 0) or nil,
    }
  elseif status == 'finished' then
    -- It holds until the operator next acts, which starts a new epoch.
    worker.finished = state('epoch')
    redis.call('ZREM', K.present, name)
  else
    redis.call('ZADD', K.present, now + PRESENCE_MS, name)
  end
  save(K.workers, name, worker)
  fields.status, fields.last, fields.answers = status, worker.last, worker.answers
  fields.earned = redis.call('HGET', K.earned, name) or '0'
  fields.shift, fields.spec = shift, number('spec_version')
  fields.collection, fields.wake = state('collection') or nil, wake()
  return cjson.encode(fields)
end

local NO_TASK = 'You have no such task. Ask for the next one.'

local function own_task(id)
  local task = load(K.tasks, id)
  return task and task.worker == name and task
end

