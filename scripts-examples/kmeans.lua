-- Cluster points with k-means: a round of tasks in each step, until the centres stop moving.
local check, records, tasks, text = require "check", require "records", require "tasks", require "text"

local p = params {
  input = { type = "list", help = "files of one point a line, as numbers (default: a sample)" },
  k = { default = 3, help = "how many clusters; the first k distinct points are the first centres" },
  max_steps = { default = 300, help = "stop after this many steps" },
  skip = { default = 0, help = "lines of header in each file" },
}

---Cuts a line at its semicolons, or else its commas, or else its blanks. A comment has no fields.
local function fields_of(line)
  return line:find "^%s*#" and {} or text.split(line, line:match ";" or line:match ",")
end

local function count_dimensions(input)
  for line in records.read(input, { skip = p.skip }) do
    if #fields_of(line) > 0 then
      return #fields_of(line)
    end
  end
  error("the input has no points", 0)
end

---Returns a function that adds a point to `list`, unless that has the point already or is k long.
local function collector(list, k)
  local seen = {}
  return function(point)
    local key = #list < k and table.concat(point, " ")
    if key and not seen[key] then
      seen[key], list[#list + 1] = true, point
    end
  end
end

---A task: stores the points of a split as numbers, once for all steps, and returns the first k distinct ones.
local function parse(split, dimensions, k)
  local first = {}
  local offer = collector(first, k)
  local function parse_line(line, emit)
    local point = fields_of(line)
    for i, field in ipairs(point) do
      local x = tonumber(field)
      point[i] = x and x - x == 0 and x or error(("%q is not a number; for a header, give --skip"):format(field), 0)
    end
    if #point == dimensions then
      offer(point)
      emit(point)
    elseif #point > 0 then
      error(("this point has %d coordinates, but the first has %d"):format(#point, dimensions), 0)
    end
  end
  records.write({ name = "points" }, function(emit)
    records.each(split, parse_line, emit)
  end)
  return first
end

local function nearest(centres, point)
  local best, least = 1, math.huge
  for c = 1, #centres do
    local centre, distance = centres[c], 0
    for i = 1, #point do
      local gap = point[i] - centre[i]
      distance = distance + gap * gap
    end
    if distance < least then
      best, least = c, distance
    end
  end
  return best
end

local function add(sums, c, vector, count)
  local sum = sums[c] or { count = 0 }
  for i = 1, #vector do
    sum[i] = (sum[i] or 0) + vector[i]
  end
  sums[c], sum.count = sum, sum.count + count
end

---A task: returns, for each centre, the sum and the count of the points that are nearest to it.
local function assign(points, centres)
  local sums = {}
  for point in records.pairs(points) do
    add(sums, nearest(centres, point), point, 1)
  end
  return sums
end

---Moves each centre to the mean of its points, and returns whether any moved.
local function step(parts, centres, sizes)
  local sums, moved = {}, false
  local replies = tasks.map(parts, function(part)
    return RunTask { fn = assign, args = { part.outputs.points, centres } }
  end, { backup = true })
  for _, reply in ipairs(replies) do
    for c, sum in pairs(reply.value) do
      add(sums, c, sum, sum.count)
    end
  end
  for c, centre in ipairs(centres) do
    sizes[c] = sums[c] and sums[c].count or 0
    for i, total in ipairs(sums[c] or {}) do
      moved = moved or centre[i] ~= total / sizes[c]
      centre[i] = total / sizes[c]
    end
  end
  return moved
end

function main()
  check.count("--k", p.k, 1)
  check.count("--max-steps", p.max_steps, 1)
  local input = p.input or require("samples").file("buoys.txt")
  local dimensions, centres, sizes = count_dimensions(input), {}, {}
  local parts = tasks.map(records.splits(input, { skip = p.skip }), function(split)
    return RunTask { fn = parse, args = { split, dimensions, p.k } }
  end)
  local offer = collector(centres, p.k)
  for _, part in ipairs(parts) do
    for _, point in ipairs(part.value) do
      offer(point)
    end
  end
  if #centres < p.k then
    error(("--k is %d, but the input has only %d distinct points"):format(p.k, #centres), 0)
  end
  local steps, moved = 0, true
  while moved and steps < p.max_steps do
    steps, moved = steps + 1, step(parts, centres, sizes)
  end
  io.stderr:write(("%s after %d steps\n"):format(moved and "not yet converged" or "converged", steps))
  for c, centre in ipairs(centres) do
    print(sizes[c], unpack(centre))
  end
end
