-- Close a batch over the ledger's entries that are in none yet. Returns its number.
-- ARGV: Idempotency-Key, or ""

local earlier = ARGV[1] ~= '' and redis.call('HGET', K.payout_keys, ARGV[1])
if earlier then
  return earlier
elseif number('entries') == number('paid_through') then
  return refuse('conflict', 'Everything that has been earned is in a batch already.')
end
local batch = redis.call('RPUSH', K.payouts, cjson.encode({
  after = number('paid_through'), through = number('entries'), time = now,
  amount = string.format('%.0f', number('spent') - number('paid')),
}))
put('paid_through', number('entries'), 'paid', number('spent'))
if ARGV[1] ~= '' then
  redis.call('HSET', K.payout_keys, ARGV[1], batch)
end
return cjson.encode(batch)
