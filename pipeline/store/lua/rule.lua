-- The operator's word on questions: one that was set aside, any at all, or any as gold.
-- ARGV: "aside", "any" or "gold"; JSON [[question, answer, terms]], with each answer in the form
--   that crowd/answers.py gives it and terms as in the queue; the most gold that a project may have
-- uses: money leases

local as_gold, rulings = ARGV[1] == 'gold', cjson.decode(ARGV[2])
local function gold_list(answer) return K.gold .. ':operator:' .. answer end

local gold = number('gold')
for _, ruling in ipairs(rulings) do
  local question = load(K.questions, ruling[1]) or {}
  if not (ARGV[1] ~= 'aside' or question.ruled or redis.call('SISMEMBER', K.aside, ruling[1]) == 1) then
    return refuse('missing', 'No such question is set aside.')
  end
  gold = gold + (as_gold and not question.gold and 1 or 0)
end
if gold > tonumber(ARGV[3]) then
  return refuse('input', 'A project can have at most ' .. ARGV[3] .. ' gold questions.')
end

for _, ruling in ipairs(rulings) do
  local name, answer, terms = unpack(ruling)
  local question = load(K.questions, name) or new_question(terms)
  local before = question.ruled
  if question.gold then
    redis.call('LREM', gold_list(before), 0, name)
  end
  question.ruled, question.gold = answer, question.gold or as_gold or nil
  if question.gold then
    redis.call('RPUSH', gold_list(answer), name)
  end
  save(K.questions, name, question)
  if before ~= answer or number('gold') ~= gold then
    adjust(name, {})
    bump('epoch')
    emit('ruling', 'question', name, 'answer', answer, 'gold', question.gold and 1 or 0)
  end
end
put('gold', gold)
return 'true'
