-- Estimate pi from random points in a square.
local p = params {
  input = { type = "number", required = true, help = "how many points" },
  output = { type = "string", required = true, help = "a file for that number and the estimate" },
}

---@param samples integer
---@return integer
local function count_hits(samples)
  local hits = 0
  for _ = 1, samples do
    local x, y = math.random(), math.random()
    if x * x + y * y <= 1 then
      hits = hits + 1
    end
  end
  return hits
end

local hits = send(RunTask { fn = count_hits, args = { p.input } }):wait().value
Text(p.input .. " " .. 4 * hits / p.input .. "\n"):save(p.output)
