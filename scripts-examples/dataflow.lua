-- Join sales with their customers, and add them up for each segment.
local flow, samples = require "dataflow", require "samples"

local p = params {
  input = { type = "list", help = "CSV files of sales, with the columns customer and amount (default: a sample)" },
  customers = {
    type = "string",
    help = "a CSV file with the columns customer and segment (default: customers.csv beside the sales)",
  },
  output = { type = "string", help = "a directory for lines of segment, total and number of sales" },
}

---Returns the sales and the customers. A directory as the input holds sales.csv and customers.csv.
local function inputs()
  if not p.input then
    return samples.file("sales.csv"), p.customers or samples.file("customers.csv")
  end
  local first = p.input[1]
  if not p.customers and pcall(File, first .. "/customers.csv") then
    return first .. "/sales.csv", first .. "/customers.csv"
  end
  return p.input, p.customers or first:gsub("[^/]*$", "", 1) .. "customers.csv"
end

function main()
  local sales, customers = inputs()
  local totals = flow
    .csv(sales)
    :join(flow.csv(customers), "customer")
    :group_by("segment")
    :aggregate({ total = flow.sum "amount", sales = flow.count() })
    :sort("segment")
  if p.output then
    totals:write(p.output)
  else
    totals:show()
  end
end
