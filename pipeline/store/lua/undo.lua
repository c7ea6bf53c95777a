-- Reopen the worker's last task, in place of the one that they hold.
-- The old answer stands until a new one replaces it.
-- ARGV: token digest, task number
-- uses: money leases gold desk

local id = tonumber(ARGV[2])
local held = held_task()
local task = own_task(id)
if not task then
  return refuse('missing', NO_TASK)
elseif stopped(worker) or (shift and shift.outcome) then
  return refuse('conflict', 'This project has no more work for you.')
elseif worker.last ~= id then
  return refuse('conflict', 'Only the last task that you answered can be undone.')
elseif worker.held == id then
  return reply({})
end

-- A skip gave up its place and its price, and needs both back.
local reserves = task.answer == 'skip'
if reserves then
  local question = load(K.questions, task.question)
  if not is_gold(task) and (question.ruled or question.taken >= question.wanted) then
    return refuse('conflict', 'The task that you skipped has gone to someone else.')
  elseif not affordable(task.price - (held and held.reserves and not shift and held.price or 0)) then
    return refuse('conflict', 'The budget no longer covers the task that you skipped.')
  end
end

if held then
  release(worker.held, held)
  if not held.answer then
    put_back(worker.held, held)
  end
end
worker.held = id
begin_lease(id, task, reserves)
emit('undo', 'task', id, 'question', task.question, 'worker', name)
return reply({})
