-- Publish a label's training, unless one from the same or a later position is there, or is pinned.
-- A rollback is a copy of an old version, and is published over any other.
-- Returns {pruned = the blobs of the versions that this pushed out}, or false if it lost.
-- ARGV: label, JSON of the training, the model's arrays (may be empty), the newest versions to
--   keep, the milestones to keep, how much the record grows between milestones

local label, training = ARGV[1], cjson.decode(ARGV[2])
local current = load(K.trained, label) or {version = 0, position = 0, copy_of = 0}
if training.blob ~= '' and training.blob == current.blob then
  return '{}'  -- A resent script finds its own blob, and must not report it as unused.
elseif training.copy_of > 0 then
  if training.copy_of == current.copy_of then
    return 'false'
  end
  training.position = current.position
elseif training.position <= current.position
  or (current.copy_of > 0 and current.collection == state('collection')) then
  return 'false'
end

local versions, pruned = K.models .. ':' .. label, {}
local function prune(version)
  local old = load(versions, version)
  table.insert(pruned, old and old.blob or '')
  redis.call('HDEL', versions, version, version .. '.npz')
end

training.version, training.time = current.version, now
-- A label that has never had enough to train on needs no version.
if training.blob ~= '' or current.version > 0 then
  training.version = current.version + 1
  save(versions, training.version, training)
  redis.call('HSET', versions, training.version .. '.npz', ARGV[3])
  -- The newest versions can be seconds apart, so some older ones stay as milestones.
  local leaving, milestones = load(versions, training.version - ARGV[4]), load(versions, 'kept') or {}
  if leaving then
    local last = #milestones > 0 and load(versions, milestones[#milestones])
    if last and leaving.position < last.position * ARGV[6] then
      prune(leaving.version)
    else
      table.insert(milestones, leaving.version)
    end
    if #milestones > tonumber(ARGV[5]) then
      prune(table.remove(milestones, 1))
    end
    save(versions, 'kept', milestones)
  end
  bump('models')
end
save(K.trained, label, training)
return cjson.encode({pruned = pruned})
