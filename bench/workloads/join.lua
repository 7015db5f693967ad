-- Join sales with their customers, and sum the amounts of each segment.
local flow = require "dataflow"

local p = params {
  sales = { type = "string", required = true, help = "CSV file of sales" },
  customers = { type = "string", required = true, help = "CSV file of customers" },
  output = { type = "string", required = true, help = "folder for the totals" },
}

local joined = flow.csv(p.sales):join(flow.csv(p.customers), "customer")
joined:group_by("segment"):aggregate({ total = flow.sum "amount" }):write(p.output)
