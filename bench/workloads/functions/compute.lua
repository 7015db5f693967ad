-- Ten steps of PageRank, as a vertex program.
local pregel = require "pregel"

local p = params {
  input = { type = "string", required = true, help = "a file of edges, with one from every vertex" },
  output = { type = "string", required = true, help = "folder for the ranks" },
}

pregel {
  edges = p.input,
  output = p.output,
  combine = "sum",
  compute = function(v, received, step)
    v.value = step == 0 and 1 / v.vertex_count or 0.15 / v.vertex_count + 0.85 * (received or 0)
    if step < 10 then
      v:send_all(v.value / v.degree)
    else
      v:halt()
    end
  end,
}
