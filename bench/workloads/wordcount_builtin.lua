-- Count words with the steps that datasets have built in.
local flow = require "dataflow"

local p = params {
  input = { type = "string", required = true, help = "text to read" },
  output = { type = "string", required = true, help = "folder for the counts" },
}

flow.lines(p.input):words():count_by():write(p.output)
