-- A long iteration: on a ring, each vertex passes its number to the next at every step.
local pregel = require "pregel"

local p = params {
  steps = { default = 1000, help = "how many times the numbers move" },
  vertices = { default = 20000, help = "the length of the ring" },
}

local steps, length = p.steps, p.vertices

local edges = {}
for vertex = 0, length - 1 do
  edges[vertex + 1] = vertex .. " " .. (vertex + 1) % length .. "\n"
end

local result = pregel {
  edges = Text(table.concat(edges)),
  combine = "sum",
  compute = function(v, received, step)
    v.value = received or tonumber(v.id)
    if step < steps then
      v:send_all(v.value)
    end
    v:halt()
  end,
}

local seen = 0
for id, value in result:pairs() do
  seen = seen + 1
  assert(value == (tonumber(id) - steps) % length, "a number was lost or misplaced")
end
assert(seen == length and result.steps == steps + 1)
