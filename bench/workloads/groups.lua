-- Count the events of each key, and sum their cents.
local flow = require "dataflow"

local p = params {
  events = { type = "string", required = true, help = "a .csv or .jsonl file" },
  key = { type = "string", required = true, help = "the column to group by" },
  output = { type = "string", required = true, help = "folder for the totals" },
}

local read = p.events:find "%.csv$" and flow.csv or flow.jsonl
read(p.events):group_by(p.key):aggregate({ count = flow.count(), total = flow.sum "cents" }):write(p.output)
