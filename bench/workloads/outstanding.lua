-- Send many tasks while none can start, then let them run and check each result.
local p = params { count = 1000000 }

---@param x integer
---@return integer
local function identity(x)
  return x
end

local cpus = workers()[1].cpus
local blocker = send(RunTask { cmd = { "sleep", "3600" }, cpus = cpus })
local handles = {}
for i = 1, p.count do
  handles[i] = send(RunTask { fn = identity, args = { i } })
end
assert(not handles[1]:done())
blocker:kill()
for i, handle in ipairs(handles) do
  assert(handle:wait().value == i)
end
