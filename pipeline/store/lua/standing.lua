-- Stop, ban or reinstate a worker. Screening can't overrule the operator.
-- ARGV: worker; "careless", "banned" or "reinstated"; or "revoked", for their tokens alone
-- uses: money leases

local name, standing = ARGV[1], ARGV[2]
local worker = load(K.workers, name)
if not worker then
  return refuse('missing', 'The project has no worker of that name.')
end
if standing == 'revoked' then
  worker.revoked = true
  let_go(worker)
  save(K.workers, name, worker)
  return 'true'
end
local applies = {
  careless = not worker.standing,
  banned = worker.standing ~= 'banned',
  reinstated = stopped(worker),
}
if applies[standing] then
  set_standing(name, worker, standing)
  save(K.workers, name, worker)
  if standing ~= 'careless' then
    bump('epoch')
  end
end
return 'true'
