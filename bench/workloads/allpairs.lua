-- Give every ordered pair of sequences to a Hamming distance written in Lua.
local allpairs = require "allpairs"

local p = params {
  sequences = { type = "string", required = true, help = "a file of one sequence a line" },
  output = { type = "string", required = true, help = "a file for lines of i, j and distance" },
}

local byte = string.byte

allpairs {
  a = p.sequences,
  output = p.output,
  min = 0, -- every cell, a line each, as the peers write them
  compare = function(x, y)
    local distance = 0
    for i = 1, #x do
      if byte(x, i) ~= byte(y, i) then
        distance = distance + 1
      end
    end
    return distance
  end,
}
