#include "whorl/elastic/script.hpp"

// The server runs a script whole or not at all, so no death leaves a job between two states.
//
//   whorl:jobs              hash: a job's digest -> its name, which is new for each submission
//   whorl:workers           sorted set: a worker -> when it counts as dead
//   whorl:news              stream: an entry whenever those who wait should look again
//   whorl:job:NAME          hash: its record, state and counts; merged:ROUND; holder:DATA:TASK
//   whorl:job:NAME:ROUND    hash: since:TASK, result:TASK and the like, until it is merged
//   ...:ROUND:leases        sorted set: a task under way -> its lease's end, or 0 if given back
//
// A round's merge has the number after its last task. Times are the server's, in milliseconds.
namespace whorl::elastic {
const std::string_view queue_script = R"lua(
local call = redis.call
local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local name, worker, number = ARGV[2], ARGV[3], ARGV[4]
local job = 'whorl:job:' .. name
local round = job .. ':' .. number
local leases = round .. ':leases'
local most_losses = 5
local ops = {}

local function count(key, field) return tonumber(call('HGET', key, field) or 0) end
local function announce() call('XADD', 'whorl:news', 'MAXLEN', 4, '*', 'job', name) end
local function latest_news()
  local last = call('XREVRANGE', 'whorl:news', '+', '-', 'COUNT', 1)[1]
  return last and last[1] or '0'
end
local function live_workers() return call('ZRANGEBYSCORE', 'whorl:workers', now, '+inf') end
local function note_round()
  if tonumber(number) > count(job, 'rounds') then call('HSET', job, 'rounds', number) end
end

-- What a job that nobody should work on answers, or nil.
local function ending()
  if call('EXISTS', job) == 0 then
    return {call('EXISTS', 'whorl:cancelled:' .. name) == 1 and 'cancelled' or 'gone'}
  end
  local failure = call('HMGET', job, 'failure', 'failure-kind')
  return failure[1] and {'failed', failure[1], failure[2]} or nil
end

-- The job whose turn it is, among those that this worker has not refused.
local function oldest_job()
  local oldest, since = nil, math.huge
  for _, each in ipairs(call('HVALS', 'whorl:jobs')) do
    local facts = call('HMGET', 'whorl:job:' .. each, 'posted', 'open', 'finished', 'failure', 'refused:' .. worker)
    if facts[2] and not (facts[3] or facts[4] or facts[5]) and tonumber(facts[1]) < since then
      oldest, since = each, tonumber(facts[1])
    end
  end
  return oldest
end

ops.ending = ending

function ops.fail(message, kind)
  if not ending() then call('HSET', job, 'failure', message, 'failure-kind', kind) end
  announce()
  return ending()
end

-- For the submitter

function ops.enter(digest, title, version, record)
  local known = call('HGET', 'whorl:jobs', digest)
  if known then return {known, count('whorl:job:' .. known, 'open')} end
  call('HSET', 'whorl:jobs', digest, name)
  call('HSET', job, 'digest', digest, 'title', title, 'version', version, 'record', record, 'posted', now)
  return {name, 0}
end

function ops.open()
  if call('EXISTS', job) == 0 then return end
  for _, field in ipairs(call('HKEYS', job)) do
    if field:find('^refused:') or field:find('^failure') then call('HDEL', job, field) end
  end
  call('HSET', job, 'open', 1)
  announce()
end

function ops.remove(cancels)
  local digest = call('HGET', job, 'digest')
  if not digest then return {'gone'} end
  for each = 1, count(job, 'rounds') do
    call('DEL', job .. ':' .. each, job .. ':' .. each .. ':leases')
  end
  call('DEL', job)
  call('HDEL', 'whorl:jobs', digest)
  if cancels == '1' then call('SET', 'whorl:cancelled:' .. name, 1, 'EX', 86400) end
  announce()
  return {'removed'}
end

function ops.look(task, is_merge)
  local value = is_merge == '1' and call('HGET', job, 'merged:' .. number) or
                call('HGET', round, 'result:' .. task)
  if value then return {'result', value} end
  if ending() then return ending() end
  if count(job, 'open') == 0 then return {'unopened'} end
  -- The workers may have finished before the server, or the store, lost something.
  if call('HDEL', job, 'finished') == 1 then announce() end
  local workers, refusal = live_workers(), nil
  for _, one in ipairs(workers) do
    refusal = call('HGET', job, 'refused:' .. one)
    if not refusal then break end
  end
  if refusal then return {'refused', refusal} end
  return {'wait', latest_news(), count(round, 'done'), #workers, count(job, 'rounds') == 0 and oldest_job() or name}
end

function ops.counts()
  local found = {}
  for at, field in ipairs({'tasks', 'revisits', 'cached', 'lost', 'copied'}) do
    found[at] = count(job, field)
  end
  return found
end

function ops.list()
  local found = {#live_workers()}
  for _, each in ipairs(call('HVALS', 'whorl:jobs')) do
    local facts = call('HMGET', 'whorl:job:' .. each, 'title', 'posted', 'failure', 'finished', 'open', 'tasks')
    local state = facts[3] and 'failed' or facts[4] and 'finished' or facts[5] and 'open' or 'uploading'
    table.insert(found, {each, facts[1], math.floor((now - facts[2]) / 1000), state, facts[6] or 0})
  end
  return found
end

-- Counts a loss, and fails the job after too many.
local function lose(task, how)
  call('HINCRBY', job, 'lost', 1)
  local field = 'losses:' .. number .. ':' .. task
  if call('HINCRBY', job, field, 1) < most_losses then return nil end
  call('HDEL', job, field)
  return ops.fail('task ' .. task .. ' of round ' .. number .. ' ' .. how .. ' ' .. most_losses .. ' times', 'other')
end

function ops.revoke(task, is_merge, value)
  if is_merge == '1' then
    if call('HGET', job, 'merged:' .. number) ~= value then return end
    call('HDEL', job, 'merged:' .. number)
  else
    if call('HGET', round, 'result:' .. task) ~= value then return end
    call('HDEL', round, 'result:' .. task)
    call('HINCRBY', round, 'done', -1)
    call('ZADD', leases, 0, task)
  end
  lose(task, 'has had its result missing or damaged in the store')
  announce()
end

-- For workers

function ops.renew(lease, ...)
  call('ZADD', 'whorl:workers', now + lease, worker)
  call('ZREMRANGEBYSCORE', 'whorl:workers', '-inf', now)
  for _, task in ipairs({...}) do call('ZADD', leases, 'XX', now + lease, task) end
  return ending()
end

function ops.leave() call('ZREM', 'whorl:workers', worker) end

function ops.offer()
  local oldest = oldest_job()
  if not oldest then return {'wait', latest_news()} end
  return {'job', oldest, call('HMGET', 'whorl:job:' .. oldest, 'version', 'record', 'title')}
end

function ops.finish() if not ending() then call('HSET', job, 'finished', 1) end end

function ops.refuse(message)
  if not ending() then call('HSET', job, 'refused:' .. worker, message) end
  announce()
end

function ops.release(task)
  call('ZADD', leases, 'XX', 0, task)
  announce()
end

local function is_new(task) return call('HEXISTS', round, 'since:' .. task) == 0 end

local function next_in_order(tasks)
  while count(round, 'next') < tasks do
    local task = call('HINCRBY', round, 'next', 1) - 1
    if is_new(task) then return task end
  end
end

-- Its own first, then those that nobody holds. Another's must first be made ready here, so it takes
-- one only to even out the holdings, or when it has long been idle.
local function next_by_holder(tasks, data, is_impatient)
  local alive, held, last, unheld = {}, {[worker] = 0}, {}, nil
  for _, one in ipairs(live_workers()) do alive[one] = true end
  local holders, starts = {}, {}
  for task = 0, tasks - 1 do
    holders[task + 1], starts[task + 1] = 'holder:' .. data .. ':' .. task, 'since:' .. task
  end
  holders, starts = call('HMGET', job, unpack(holders)), call('HMGET', round, unpack(starts))
  for task = 0, tasks - 1 do
    local holder = holders[task + 1]
    if holder then held[holder] = (held[holder] or 0) + 1 end
    if not starts[task + 1] then
      if holder == worker then return task end
      if alive[holder] then last[holder] = task else unheld = unheld or task end
    end
  end
  if unheld then return unheld end
  local richest = nil
  for holder in pairs(last) do
    if not richest or held[holder] > held[richest] then richest = holder end
  end
  if richest and (is_impatient or held[richest] > held[worker] + 1) then return last[richest] end
end

local function straggler(tasks, mean)
  for _, task in ipairs(call('ZRANGE', leases, 0, -1)) do
    if tonumber(task) < tasks and now - count(round, 'since:' .. task) > math.max(4 * mean, 1000) and
       call('HGET', round, 'runner:' .. task) ~= worker and
       call('HSETNX', round, 'copied:' .. task, 1) == 1 then
      call('HINCRBY', job, 'copied', 1)
      return task
    end
  end
end

function ops.claim(tasks, merges, data, lease, idle)
  if ending() then return ending() end
  tasks = tonumber(tasks)
  local merged, done = call('HGET', job, 'merged:' .. number), count(round, 'done')
  if merged or (merges == '0' and done == tasks) then return {'result', merged or ''} end
  note_round()
  local mean = done > 0 and count(round, 'spent') / done
  local task = nil
  local expired = call('ZRANGEBYSCORE', leases, '-inf', now, 'WITHSCORES', 'LIMIT', 0, 2)
  -- A merge that was given back waits for the result that it missed.
  local first = tonumber(expired[1] or -1) == tasks and done < tasks and 3 or 1
  if expired[first] then
    task = expired[first]
    local failure = tonumber(expired[first + 1]) > 0 and lose(task, 'has been lost with its worker')
    if failure then
      call('ZADD', leases, 0, task)
      return failure
    end
  elseif done == tasks then
    task = is_new(tasks) and tasks or nil
  elseif data == '' then
    task = next_in_order(tasks)
  else
    task = next_by_holder(tasks, data, tonumber(idle) > (mean and math.max(2 * mean, 200) or 1000))
  end
  if task then
    call('HSET', round, 'since:' .. task, now, 'runner:' .. task, worker)
    call('HDEL', round, 'copied:' .. task)
  end
  task = task or mean and straggler(tasks, mean)
  if not task then return {'wait', latest_news()} end
  call('ZADD', leases, now + lease, task)
  return {'task', task}
end

-- The first commit wins. Sent again, it gets the same answer.
function ops.commit(task, tasks, merges, value, spent, data, was_cached)
  local known = call('HGET', job, 'merged:' .. number) or call('HGET', round, 'result:' .. task)
  if known or call('EXISTS', job) == 0 then return {known == value and 'kept' or 'late'} end
  note_round()
  call('HINCRBY', job, 'tasks', 1)
  if task == tasks then
    call('HSET', job, 'merged:' .. number, value)
    call('DEL', round, leases)
    announce()
    return {'kept'}
  end
  call('HSET', round, 'result:' .. task, value, 'since:' .. task, now)
  call('ZREM', leases, task)
  call('HINCRBY', round, 'spent', spent)
  if call('HINCRBY', round, 'done', 1) == tonumber(tasks) and merges == '0' then announce() end
  if data ~= '' and call('HSET', job, 'holder:' .. data .. ':' .. task, worker) == 0 then
    call('HINCRBY', job, 'revisits', 1)
    call('HINCRBY', job, 'cached', was_cached)
  end
  return {'kept'}
end

return ops[ARGV[1]](unpack(ARGV, 5)) or {}
)lua";
}  // namespace whorl::elastic
