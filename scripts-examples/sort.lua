-- Sort lines by their bytes, however many there are.
local flow = require "dataflow"

local p = params {
  input = { type = "list", help = "files, globs or directories to read (default: a sample)" },
  output = { type = "string", help = "a directory for the parts, which are in order (default: print the first lines)" },
}

function main()
  local sorted = flow.lines(p.input or require("samples").file("knots.txt")):sort()
  if p.output then
    sorted:write(p.output)
  else
    for _, line in ipairs(sorted:take(20)) do
      print(line)
    end
  end
end
