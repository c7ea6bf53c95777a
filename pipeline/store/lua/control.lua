-- Start, pause or archive a project, set its budget or its audit's size, or stop or resume a label.
-- ARGV: "status", "budget", "audit_answers" or "label:<number>"; the new value

local field, value = ARGV[1], ARGV[2]
if field == 'budget' and tonumber(value) < number('spent') + number('reserved') then
  return refuse('conflict', 'The budget cannot be less than what is spent and reserved.')
elseif value == 'running' and number('examples') == 0 and redis.call('EXISTS', K.imports) == 0 then
  return refuse('conflict', 'The project has no examples. Import a file first.')
elseif value == 'running' and number('gold') < number('qualification') then
  return refuse('conflict', 'The qualification round needs ' .. state('qualification')
    .. ' gold questions, and the project has ' .. number('gold') .. '. Add gold first.')
end
if state(field) ~= value then
  put(field, value)
  emit(field, 'value', value)
end
-- Workers who were told that they had finished may ask again.
bump('epoch')
return 'true'
