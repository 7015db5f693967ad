-- Filter and map the rows of a CSV file.
local flow = require "dataflow"

local p = params {
  input = { type = "string", required = true, help = "CSV file of sales" },
  output = { type = "string", required = true, help = "folder for the rows" },
}

flow
  .csv(p.input)
  :filter(function(row)
    return row.region ~= "west" and tonumber(row.amount) >= 50000
  end)
  :map(function(row)
    return { id = row.id, region = row.region:upper(), tax = math.floor(tonumber(row.amount) * 0.2) }
  end)
  :write(p.output)
