-- Keep many actors waiting, then give each a task to run.
local p = params { count = 20000 }

---@param x integer
---@return integer
local function double(x)
  return 2 * x
end

local actors = {}
for i = 1, p.count do
  actors[i] = spawn(function()
    return send(RunTask { fn = double, args = { receive() } }):wait().value
  end)
end
sleep(0) -- each runs until it waits
for i, actor in ipairs(actors) do
  send(actor, i)
end
for i, actor in ipairs(actors) do
  assert(actor:wait() == 2 * i)
end
