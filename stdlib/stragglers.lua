-- Decides when a slow task gets a backup, from its TaskStatus messages and the times of its finished fellows.

local stragglers = {}

local SLOW = 2 -- a straggler is on course to take this many times the usual time
local PATIENCE = 0.9 -- seconds before any task is judged
local SAMPLE = 99 -- finished tasks of a name whose times are kept

---@class StragglerPolicy
---@field private times table<string, number[]> recent durations, by task name
---@field private finished table<string, integer>
---@field private running table<integer, { handle: Handle, name: string, backed_up: boolean? }>
local Policy = {}
Policy.__index = Policy

---Returns a policy for one actor, which sends through it and shows it every message.
---@return StragglerPolicy
function stragglers.policy()
  return setmetatable({ times = {}, finished = {}, running = {} }, Policy)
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
  local handle = send(command:set_status(true))
  self.running[handle.id] = { handle = handle, name = command.name or "" }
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
  local total = status.progress > 0 and status.seconds / status.progress or nil
  if status.seconds < PATIENCE then
    return false
  elseif not total then
    return status.seconds > 1.5 * usual
  end
  return total > SLOW * usual and total - status.seconds > usual or status.seconds > 2 * SLOW * usual
end

---Learns from a message, and backs up the task that it is about if that one straggles.
---@param message any
function Policy:observe(message)
  local watched = type(message) == "table" and self.running[message.id]
  if not watched then
    return
  end
  local name = watched.name
  local times = self.times[name]
  if message.type == "TaskStatus" then
    if times and not watched.backed_up and is_straggler(message, median(times)) then
      watched.backed_up = true
      watched.handle:backup()
    end
    return
  end
  self.running[message.id] = nil
  if message.type == "TaskDone" then
    self.times[name] = times or {}
    self.finished[name] = (self.finished[name] or 0) + 1
    self.times[name][(self.finished[name] - 1) % SAMPLE + 1] = message.seconds
  end
end

return stragglers
