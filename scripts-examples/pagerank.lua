-- Rank the vertices of a graph with PageRank, on the Pregel model.
local pregel = require "pregel"

local p = params {
  edges = { type = "list", help = "files with a source and a target on each line (default: a sample)" },
  vertices = { type = "list", help = "files with an id on each line, for vertices that have no edge" },
  undirected = { type = "boolean", help = "each edge goes both ways" },
  steps = { default = 20, help = "how many times the ranks are updated" },
  output = { type = "string", help = "a directory for the lines of id TAB rank (default: print them)" },
  skip = { type = "number", help = "lines of header in each file of edges" },
  skip_vertices = { type = "number", help = "lines of header in each file of vertices" },
  separator = { type = "string", help = "what separates the fields of an edge, if not blanks" },
  encoding = { type = "string", help = "the files' encoding, if not UTF-8" },
}

local DAMPING = 0.85

function main()
  local steps = p.steps
  require("check").count("--steps", steps, 0)
  local ranks = pregel {
    edges = p.edges or require("samples").file("ferries.tsv"),
    vertices = p.vertices,
    undirected = p.undirected,
    skip = p.skip,
    skip_vertices = p.skip_vertices,
    separator = p.separator,
    encoding = p.encoding,
    output = p.output,
    combine = "sum",
    aggregators = { dangling = "sum" }, -- the rank of vertices with no way out, which all share
    compute = function(v, received, step, totals)
      local count, degree = v.vertex_count, v.degree
      local rank = step == 0 and 1 / count
        or (1 - DAMPING + DAMPING * totals.dangling) / count + DAMPING * (received or 0)
      if step == steps then
        v.value = rank
        v:halt()
      elseif degree > 0 then
        v:send_all(rank / degree)
      else
        v:aggregate("dangling", rank)
      end
    end,
  }
  if not p.output then
    for id, rank in ranks:pairs() do
      print(id, rank)
    end
  end
end
