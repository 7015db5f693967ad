-- Count the lines and bytes of many small files, each of which must end in a newline.
local mapreduce = require "mapreduce"

local p = params {
  input = { type = "string", required = true, help = "a glob of the files" },
}

local files, size = Files(p.input), 0
for _, file in ipairs(files) do
  size = size + file:size()
end

local result = mapreduce {
  input = files,
  map = function(line, emit)
    emit("lines", 1)
    emit("bytes", #line + 1)
  end,
  reduce = "sum",
}

local totals = {}
for name, total in result:pairs() do
  totals[name] = total
end
assert(totals.bytes == size, "the lines do not add up to the files")
print(#files, totals.lines, totals.bytes)
