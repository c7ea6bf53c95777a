-- The operator's word on an example that was reported broken.
-- ARGV: example number; "exclude" or "restore"

local example, report = ARGV[1], load(K.reports, ARGV[1])
if not report then
  return ARGV[2] == 'restore' and 'true' or refuse('missing', 'Nobody has reported that example.')
elseif ARGV[2] == 'exclude' then
  report.excluded = true
  save(K.reports, example, report)
  redis.call('SADD', K.withheld, example)
else
  redis.call('HDEL', K.reports, example)
  redis.call('SREM', K.withheld, example)
end
bump('epoch')
emit('report', 'example', example, 'outcome', ARGV[2])
return 'true'
