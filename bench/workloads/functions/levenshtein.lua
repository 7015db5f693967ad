-- The edit distance between every ordered pair of sequences.
local allpairs = require "allpairs"

local p = params {
  input = { type = "string", required = true, help = "a file of one sequence a line" },
  output = { type = "string", required = true, help = "a file for lines of i, j and distance" },
}

---@param a string
---@param b string
---@return integer
local function levenshtein(a, b)
  local previous = {}
  for j = 0, #b do
    previous[j] = j
  end
  for i = 1, #a do
    local current = { [0] = i }
    for j = 1, #b do
      local cost = a:sub(i, i) == b:sub(j, j) and 0 or 1
      current[j] = math.min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + cost)
    end
    previous = current
  end
  return previous[#b]
end

allpairs { a = p.input, output = p.output, min = 0, compare = levenshtein }
