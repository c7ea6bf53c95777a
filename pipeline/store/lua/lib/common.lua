-- Put before every script. KEYS[1] is the project's prefix, and K holds its keys (keys.py).
-- A client may send a script twice, and an error undoes nothing: so each script is idempotent,
-- and checks everything before it writes.

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function refuse(kind, message)
  return cjson.encode({refused = kind, message = message})
end

-- Each field of the state is read once, so it must be written through `put` or `bump`.
local known = {}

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
  redis.call('HSET', K.state, ...)
  known = {}
end

local function bump(field, by)
  if by ~= 0 then
    known[field] = redis.call('HINCRBY', K.state, field, by or 1)
  end
  return number(field)
end

local function load(key, field)
  local text = redis.call('HGET', key, field)
  return text and cjson.decode(text)
end

local function save(key, field, record)
  redis.call('HSET', key, field, cjson.encode(record))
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

