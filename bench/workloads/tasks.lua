-- Run many Lua tasks that do nothing, and check each result.
local p = params { count = 100000 }

---@param x integer
---@return integer
local function identity(x)
  return x
end

local handles = {}
for i = 1, p.count do
  handles[i] = send(RunTask { fn = identity, args = { i } })
end
for i, handle in ipairs(handles) do
  assert(handle:wait().value == i)
end
