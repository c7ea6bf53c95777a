-- The task that the worker holds, or a new lease.
-- ARGV: token digest
-- uses: money leases gold desk

return reply({})
