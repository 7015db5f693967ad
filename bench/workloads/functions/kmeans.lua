-- One step of k-means: the sums and the number of the points that are nearest to each of 16 centres.
local mapreduce = require "mapreduce"

local p = params {
  input = { type = "string", required = true, help = "a file of eight coordinates a line" },
  output = { type = "string", required = true, help = "folder for the sums" },
}

local centres = {}
for c = 1, 16 do
  centres[c] = {}
  for d = 1, 8 do
    centres[c][d] = (c * 389 + d * c * c * 97) % 1000
  end
end

---@param a number[]
---@param b number[]
---@return number
local function distance(a, b)
  local sum = 0
  for d = 1, #a do
    sum = sum + (a[d] - b[d]) ^ 2
  end
  return sum
end

---@param a number[]
---@param b number[]
---@return number[]
local function add(a, b)
  for d = 1, #a do
    a[d] = a[d] + b[d]
  end
  return a
end

mapreduce {
  input = p.input,
  output = p.output,
  map = function(line, emit)
    local point = {}
    for field in line:gmatch("%S+") do
      point[#point + 1] = tonumber(field)
    end
    local nearest, least = 0, math.huge
    for c, centre in ipairs(centres) do
      local d = distance(point, centre)
      if d < least then
        nearest, least = c, d
      end
    end
    point[#point + 1] = 1
    emit(nearest, point)
  end,
  combine = add,
  reduce = function(centre, sums, emit)
    emit(centre, table.concat(sums(), " "))
  end,
}
