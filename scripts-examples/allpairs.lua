-- Compare each line of one file with each line of another, and give the matrix of distances.
local allpairs = require "allpairs"

local p = params {
  a = { type = "string", help = "a file of one item a line (default: a sample)" },
  b = { type = "string", help = "another such file (default: the same)" },
  compare = { default = "levenshtein", help = "hamming, levenshtein, jaccard, cosine, or a command to give two items" },
  output = { type = "string", help = "a file for the matrix (default: print it)" },
  min = { type = "number", help = "keep only scores of at least this, as lines of i, j and score" },
  max = { type = "number", help = "keep only scores of at most this" },
  top = { type = "number", help = "keep only this many of the best scores in each row" },
  skip = { type = "number", help = "lines of header in each file" },
  encoding = { type = "string", help = "the files' encoding, if not UTF-8" },
}

---A single word is a measure, unless it is a path. Anything longer is for the shell.
---@param given string
---@return matrix.Compare
local function comparison(given)
  if given:find "%s" then
    return { sh = given .. ' "$@"' }
  end
  return given:find "/" and { cmd = { given } } or given
end

function main()
  local m = allpairs {
    a = p.a or require("samples").file("knots.txt"),
    b = p.b,
    compare = comparison(p.compare),
    output = p.output,
    min = p.min,
    max = p.max,
    top = p.top,
    skip = p.skip,
    encoding = p.encoding,
  }
  if not p.output then
    for i, cells in require("records").pairs(m) do
      print(((p.min or p.max or p.top) and i .. "\t" or "") .. table.concat(cells, "\t"))
    end
  end
end
