-- The bytes that a web server sent for each page, in the requests that succeeded.
local mapreduce = require "mapreduce"

local p = params {
  input = { type = "string", required = true, help = "a log in the Common Log Format" },
  output = { type = "string", required = true, help = "folder for the totals" },
}

mapreduce {
  input = p.input,
  output = p.output,
  map = function(line, emit)
    local page, status, size = line:match('^%S+ %S+ %S+ %[[^%]]+%] "%u+ (%S+) [^"]*" (%d+) (%d+)')
    if status == "200" then
      emit(page, tonumber(size))
    end
  end,
  reduce = "sum",
}
