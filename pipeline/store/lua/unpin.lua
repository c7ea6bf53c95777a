-- Release a label's pinned model, so that training goes on. Pinning is in publish_model.lua.
-- ARGV: label

local current = load(K.trained, ARGV[1])
if current and (current.copy_of or 0) > 0 then
  current.copy_of = 0
  save(K.trained, ARGV[1], current)
  emit('unpin', 'label', ARGV[1])
end
return 'true'
