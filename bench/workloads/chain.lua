-- Send each task only after seeing the result of the one before.
local p = params { count = 1000 }

---@param x integer
---@return integer
local function increment(x)
  return x + 1
end

local x = 0
for _ = 1, p.count do
  x = send(RunTask { fn = increment, args = { x } }):wait().value
end
assert(x == p.count)
