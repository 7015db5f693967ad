-- Runs a command for each item of a list.

local check = require "check"
local stragglers = require "stragglers"

local tasks = {}

local DEFAULT_WINDOW = 20000

---@class MapOptions
---@field window? integer the most commands outstanding at once
---@field keep_going? boolean return failures among the replies, instead of raising the first
---@field backup? boolean start a second attempt at a task that straggles

---Runs in an actor of its own, so that it can receive without touching the caller's mailbox,
---and so that an error ends the tasks that are left.
---@param count integer
---@param command_at fun(i: integer): Command
---@param options MapOptions
---@return any[] replies
local function run(count, command_at, options)
  local window, policy = options.window or DEFAULT_WINDOW, options.backup and stragglers.policy()
  local handles, sent, answered = {}, 0, 0
  local is_item = {} -- by id, counted from the first; make_command may send commands of its own
  while answered < count do
    while sent < count and sent - answered < window do
      sent = sent + 1
      local command = command_at(sent)
      handles[sent] = policy and policy:send(command) or send(command)
      is_item[handles[sent].id - handles[1].id + 1] = true
    end
    local message = receive()
    if policy then
      policy:observe(message)
    end
    if message.error and not options.keep_going then
      error(message.error, 0)
    elseif message.type ~= "TaskStatus" and is_item[message.id - handles[1].id + 1] then
      answered = answered + 1
    end
  end
  for i = 1, count do
    handles[i] = handles[i]:result()
  end
  return handles
end

---Runs one command for each item and returns the replies in the items' order.
---@generic T
---@param items T[]
---@param make_command fun(item: T, index: integer): Command
---@param options? MapOptions
---@return TaskDone[]
function tasks.map(items, make_command, options)
  options = options or {}
  check.argument("tasks.map's items", items, "table")
  check.argument("tasks.map's make_command", make_command, "function")
  check.options("tasks.map", options, { window = "number|nil", keep_going = "boolean|nil", backup = "boolean|nil" })
  check.count("tasks.map's window", options.window, 1)
  for key in pairs(items) do
    if type(key) ~= "number" and key ~= "n" or type(key) == "number" and key > #items then
      check.fail("tasks.map's items must be a list, but has the key %s", tostring(key))
    end
  end
  local function command_at(i)
    local command = make_command(items[i], i)
    local kind = getmetatable(command)
    if kind ~= "RunTask" and kind ~= "MoveData" then
      check.fail("tasks.map's make_command must return a RunTask or MoveData, but gave a %s", type(command))
    end
    return command
  end
  return spawn(run, #items, command_at, options):wait()
end

return tasks
