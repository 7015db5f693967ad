-- Count the lines and bytes of files, with placement, recovery and backups written by hand.
--
-- The engine does all three by default. This controller pins every task to a worker of its own choice,
-- so the engine runs none again, and decides for itself what to do about slow tasks and lost workers.

local p = params {
  input = { type = "list", help = "files to count (default: a small sample)" },
  patience = { default = 2, help = "seconds before a task gets a twin on an idle worker" },
}

---@class Job
---@field file Data
---@field attempts table<string, Handle> the running ones, by worker
---@field counts? string

local free = {} ---@type table<string, integer> free cpus, by live worker
local waiting = {} ---@type Job[]
local running = {} ---@type table<integer, { job: Job, worker: string }> by handle id

---Returns the worker with the most free cpus among those not running `job`, or nil.
---@param job Job
---@return string?
local function place(job)
  local best
  for worker, cpus in pairs(free) do
    if cpus > (free[best] or 0) and not job.attempts[worker] then
      best = worker
    end
  end
  return best
end

---@param job Job
---@param worker string
local function start(job, worker)
  local handle =
    send(RunTask { name = "count", cmd = { "wc", "-lc" }, stdin = job.file, worker = worker, status = true })
  free[worker] = free[worker] - 1
  job.attempts[worker] = handle
  running[handle.id] = { job = job, worker = worker }
end

---Takes note that an attempt has ended, and returns its job.
---@param reply TaskDone|TaskFailed
---@return Job
local function finish(reply)
  local job, worker = running[reply.id].job, running[reply.id].worker
  job.attempts[worker] = nil
  free[worker] = free[worker] and free[worker] + 1
  return job
end

local on = {}

---@param message WorkerEvent
function on.WorkerJoined(message)
  free[message.worker] = message.cpus
end

---@param message WorkerEvent
function on.WorkerLost(message)
  free[message.worker] = nil -- its tasks fail by themselves
end

---@param status TaskStatus
function on.TaskStatus(status)
  local job = running[status.id].job
  local is_alone = next(job.attempts, (next(job.attempts))) == nil
  local idle = status.seconds > p.patience and is_alone and not job.counts and #waiting == 0 and place(job)
  if idle then
    start(job, idle)
  end
end

---@param reply TaskDone
function on.TaskDone(reply)
  local job = finish(reply)
  job.counts = job.counts or reply.stdout
  for _, twin in pairs(job.attempts) do
    twin:kill()
  end
end

---@param reply TaskFailed
function on.TaskFailed(reply)
  local job = finish(reply)
  if reply.reason ~= "worker_lost" and reply.reason ~= "killed" then
    error(reply.error, 0)
  elseif not job.counts and not next(job.attempts) then
    waiting[#waiting + 1] = job
  end
end

function main()
  local files = p.input and Files(p.input) or { require("samples").file("harbour.txt") }
  local jobs = {} ---@type Job[]
  for i, file in ipairs(files) do
    jobs[i] = { file = file, attempts = {} }
    waiting[#files - i + 1] = jobs[i]
  end

  send(WatchWorkers {})
  for _, job in ipairs(jobs) do
    while not job.counts do
      local worker = #waiting > 0 and place(waiting[#waiting])
      if worker then
        start(table.remove(waiting), worker)
      else
        local message = receive()
        on[message.type](message)
      end
    end
    local lines, bytes = job.counts:match("(%d+)%s+(%d+)")
    print(lines, bytes, job.file.name)
  end
end
