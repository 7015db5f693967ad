-- Count words with a map function written in Lua.
local mapreduce = require "mapreduce"

local p = params {
  input = { type = "string", required = true, help = "text to read" },
  output = { type = "string", required = true, help = "folder for the counts" },
}

mapreduce {
  input = p.input,
  output = p.output,
  map = function(line, emit)
    for word in line:gmatch("%S+") do
      emit(word, 1)
    end
  end,
  combine = "sum",
  reduce = "sum",
}
