-- Decides when a slow task gets a backup, from its TaskStatus messages and the times of its finished fellows.

local stragglers = {}

local SLOW = 2 -- a straggler is on course to take this many times the usual time
local HUNG = 20 -- after this many times the usual time, its backup goes before tasks that wait
local PATIENCE = 0.9 -- seconds before any task is judged
local SAMPLE = 99 -- finished tasks of a name whose times are kept

---@class stragglers.Group the tasks of one name
---@field times number[] recent durations
---@field finished integer
---@field unstarted integer
---@field slow stragglers.Task[] those whose backups wait until all have started

---@class stragglers.Task
---@field handle Handle
---@field group stragglers.Group
---@field state "sent"|"started"|"slow"|"settled"

---@class StragglerPolicy
---@field private groups table<string, stragglers.Group>
---@field private running table<integer, stragglers.Task>
local Policy = {}
Policy.__index = Policy

---Returns a policy for one actor, which sends through it and shows it every message.
---@return StragglerPolicy
function stragglers.policy()
  return setmetatable({ groups = {}, running = {} }, Policy)
end

---Sends a command and, if it is a task that may be backed up, watches it.
---@param command Command
---@return Handle
function Policy:send(command)
  if command.type ~= "RunTask" then
    return send(command)
  end
  ---@cast command RunTask
  if command.effects or command.cwd then
    return send(command)
  end
  local handle, name = send(command:set_status(true)), command.name or ""
  local group = self.groups[name] or { times = {}, finished = 0, unstarted = 0, slow = {} }
  self.groups[name], group.unstarted = group, group.unstarted + 1
  self.running[handle.id] = { handle = handle, group = group, state = "sent" }
  return handle
end

---@param times number[]
---@return number
local function median(times)
  local sorted = { unpack(times) }
  table.sort(sorted)
  return sorted[math.ceil(#sorted / 2)]
end

---A backup is worth its slot if it would finish well before the task does.
---A task that reports no progress is expected to need as long again as it has had.
---@param status TaskStatus
---@param usual number
---@return boolean
local function is_straggler(status, usual)
  if status.progress <= 0 then
    return status.seconds > 1.5 * usual
  end
  local total = status.seconds / status.progress
  return total > SLOW * usual and total - status.seconds > usual or status.seconds > 2 * SLOW * usual
end

---@param watched stragglers.Task
local function back_up(watched)
  if watched.state ~= "settled" then
    watched.state = "settled"
    watched.handle:backup()
  end
end

---@param watched stragglers.Task
---@param status TaskStatus
local function judge(watched, status)
  local group = watched.group
  if status.seconds < PATIENCE or group.finished == 0 then
    return
  end
  local usual = median(group.times)
  if status.seconds > HUNG * math.max(usual, PATIENCE) then
    back_up(watched)
  elseif watched.state == "started" and is_straggler(status, usual) then
    watched.state = "slow"
    table.insert(group.slow, watched)
  end
end

---Learns from a message, and backs up the tasks that straggle. While tasks wait for a slot,
---even a slow worker's work is a gain, and a backup would only waste it.
---@param message any
function Policy:observe(message)
  local watched = type(message) == "table" and self.running[message.id]
  if not watched then
    return
  end
  local group = watched.group
  if watched.state == "sent" then
    watched.state, group.unstarted = "started", group.unstarted - 1
  end
  if message.type == "TaskStatus" then
    judge(watched, message)
  else
    watched.state, self.running[message.id] = "settled", nil
  end
  if message.type == "TaskDone" then
    group.times[group.finished % SAMPLE + 1] = message.seconds
    group.finished = group.finished + 1
  end
  while group.unstarted == 0 and #group.slow > 0 do
    back_up(table.remove(group.slow))
  end
end

return stragglers
