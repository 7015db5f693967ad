-- A shuffle in which each of many producers has one record for each of as many consumers.
local flow = require "dataflow"

local p = params {
  width = { type = "number", default = 2000, help = "producers, and consumers" },
}

local width, bounds = p.width, {}
for key = 2, width do
  bounds[key - 1] = key
end

local graph = flow.graph()
local producers = graph:stage {
  name = "produce",
  tasks = width,
  fn = function(_, emit)
    local index = task.index
    for key = 1, width do
      emit(key, index * key)
    end
  end,
}
local consumers = graph:stage {
  name = "consume",
  from = producers:range { bounds = bounds },
  fn = function(inputs)
    local index, seen = task.index, 0
    for key, value in inputs[1] do
      seen = seen + 1
      assert(key == index and value == seen * key, "a record is missing, misplaced or out of order")
    end
    return seen
  end,
}
graph:run()

for i = 1, width do
  assert(consumers.values[i] == width, "a consumer missed records")
end
