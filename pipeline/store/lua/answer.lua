-- Record and pay one answer, and lease the next task.
-- ARGV: token digest, task number, the answer in the form that crowd/answers.py gives it; and with
--   a skip, what is wrong with the example, if the worker reports it
-- uses: money leases gold desk

-- Past this many, one worker's reports no longer withhold examples from the others.
local MAX_WITHHELD = 20

local id, answer = tonumber(ARGV[2]), ARGV[3]
local task = own_task(id)
if not task then
  return refuse('missing', NO_TASK)
end
local question = load(K.questions, task.question)
local key_part = tonumber(string.match(answer, '^yes (%d+)$') or 0)
if key_part >= question.parts then
  return refuse('input', 'The example has no part ' .. key_part .. '. Parts count from 0.')
end
local feedback = task.purpose == 'qualification'
  and {correct = answer == question.ruled, answer = question.ruled} or nil
if not task.awaited then
  if task.answer == answer then
    return reply({accepted = true, feedback = feedback})
  end
  return reply({accepted = false, reason = 'You already answered this task. Undo it to change.'})
elseif shift and (shift.outcome or task.shift ~= shift.number) then
  return reply({accepted = false, reason = 'The shift that this task was part of has ended.'})
elseif stopped(worker) and not (worker.standing == 'careless' and worker.held == id) then
  -- Screening can stop a worker at any moment, so the task in their hands is still paid.
  return reply({accepted = false, reason = 'This project has no more work for you.'})
end

-- After an undo the new answer replaces the old, so only the difference counts.
local function skipped(value) return value == 'skip' and 1 or 0 end
local function voted(value) return (value and value ~= 'skip') and 1 or 0 end
local votes, skips = voted(answer) - voted(task.answer), skipped(answer) - skipped(task.answer)

if votes > 0 and (shift or not task.reserves) and not affordable(task.price) then
  return reply({
    accepted = false, reason = 'This task expired, and the budget no longer covers it.',
  })
elseif votes < 0 and task.entry <= number('paid_through') then
  return reply({accepted = false, reason = 'This answer has been paid out, so it cannot be skipped.'})
end

local freed = end_lease(id, task)
task.awaited, task.answer = nil, answer
emit('answer', 'task', id, 'question', task.question, 'worker', name, 'answer', answer,
  'pay', voted(answer) * task.price, 'purpose', task.purpose, 'hint', question.hint or 0)
task.event = number('events')
redis.call('HSET', K.had, had_field(task.question, name), id)
adjust_for(task, {taken = votes - freed, answers = votes, skips = skips})
bump('skips', skips)
if votes ~= 0 then
  local amount = votes > 0 and task.price or 0 - task.price
  bump('answers', votes)
  bump('refunds', votes < 0 and 1 or 0)
  redis.call('HINCRBY', K.label_answers, label_of(task.question), votes)
  redis.call('HINCRBY', K.label_spent, label_of(task.question), amount)
  task.entry = pay('answer', task.purpose, name, amount, 'task', id, 'votes', votes)
  if shift then
    bump('reserved', 0 - amount)
    shift.held, shift.left = shift.held - amount, shift.left - amount
    shift.bonus, shift.answers = shift.bonus + amount, shift.answers + votes
  end
end
save(K.tasks, id, task)
if ARGV[4] then
  local example = example_of(task.question)
  local report = load(K.reports, example) or {question = task.question, count = 0}
  report.worker, report.note, report.count, report.time = name, ARGV[4], report.count + 1, now
  save(K.reports, example, report)
  worker.reports = (worker.reports or 0) + 1
  if worker.reports <= MAX_WITHHELD then
    redis.call('SADD', K.withheld, example)
  end
end
worker.last, worker.answers, worker.skips = id, worker.answers + votes, worker.skips + skips
if feedback then
  -- They have now seen the right answer, so this one can't be undone.
  worker.last = nil
  if qualifying(worker) then
    worker.tested = (worker.tested or 0) + 1
    worker.right = (worker.right or 0) + (feedback.correct and 1 or 0)
    if not qualifying(worker) and worker.right / worker.tested < number('pass_mark') then
      set_standing(name, worker, 'failed')
    end
  end
end
return reply({accepted = true, feedback = feedback})
