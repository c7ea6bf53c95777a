-- Put before every script. KEYS[1] is the project's prefix, and K holds its keys (keys.py).
-- A client may send a script twice, and an error undoes nothing: so each script is idempotent,
-- and checks everything before it writes.

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function refuse(kind, message)
  return cjson.encode({refused = kind, message = message})
end

-- A call to Redis costs more than anything else here. So each field of the state and each question
-- is read once, and written once, by `flush`, after the script's body. Use only these functions.
local known, bumped, questions, changed = {}, {}, {}, {}

local function fetch(...)
  local fields = {...}
  for place, value in ipairs(redis.call('HMGET', K.state, ...)) do
    known[fields[place]] = value
  end
end

local function state(field)
  if known[field] == nil then
    known[field] = redis.call('HGET', K.state, field)
  end
  return known[field]
end

local function number(field)
  return tonumber(state(field)) or 0
end

-- The arguments are names and values.
local function put(...)
  local fields = {...}
  redis.call('HSET', K.state, ...)
  for place = 1, #fields, 2 do
    known[fields[place]], bumped[fields[place]] = nil, nil
  end
end

local function bump(field, by)
  if by ~= 0 then
    known[field], bumped[field] = number(field) + (by or 1), true
  end
  return number(field)
end

local function load(key, field)
  if key == K.questions and questions[field] then
    return questions[field]
  end
  local text = redis.call('HGET', key, field)
  local record = text and cjson.decode(text)
  if key == K.questions then
    questions[field] = record
  end
  return record
end

local function save(key, field, record)
  if key == K.questions then
    questions[field], changed[field] = record, true
  else
    redis.call('HSET', key, field, cjson.encode(record))
  end
end

local function write(key, fields, value_of)
  local flat = {}
  for field in pairs(fields) do
    flat[#flat + 1] = field
    flat[#flat + 1] = value_of(field)
  end
  -- `unpack` takes only a few thousand values.
  for start = 1, #flat, 1000 do
    redis.call('HSET', key, unpack(flat, start, math.min(start + 999, #flat)))
  end
end

local function flush()
  write(K.state, bumped, function(field) return string.format('%d', known[field]) end)
  write(K.questions, changed, function(name) return cjson.encode(questions[name]) end)
end

local emitted = false

-- Append to the record. The arguments after `kind` are names and values.
local function emit(kind, ...)
  emitted = true
  redis.call('XADD', K.events, bump('events') .. '-0', 'type', kind, 'time', now, ...)
end

local function label_of(question)
  return string.match(question, 'l(%d+)$') or 'all'
end

local function example_of(question)
  return string.match(question, 'e(%d+)')
end

local function is_audit(question)
  return string.sub(question, 1, 1) == 'a'
end

-- The hash and the field that hold a question's verdict.
local function verdict_slot(question)
  if is_audit(question) then
    return K.verdicts .. ':audit', question
  end
  local field = string.match(question, 'p(%d+)') or string.match(question, '^e%d+')
  return K.verdicts .. ':' .. label_of(question), field
end

