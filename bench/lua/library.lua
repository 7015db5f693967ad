-- Times Lua's libraries and core operations, in CPU seconds, the best of three rounds.
-- Run it with both `lua5.1 bench/lua/library.lua` and `tfengine run bench/lua/library.lua`.
-- The checksums must agree. LUA_BENCH holds a pattern that selects benchmarks by name.

local state = 1

---Draws the same numbers in every interpreter.
---@param limit integer
---@return integer
local function draw(limit)
  state = state * 16807 % 2147483647
  return state % limit + 1
end

local words, lines, rows, numbers = {}, {}, {}, {}
for i = 1, 20000 do
  local letters = {}
  for j = 1, 1 + draw(7) do
    letters[j] = string.char(96 + draw(26))
  end
  words[i], numbers[i] = table.concat(letters), draw(1000000) / 100
end
for i = 1, 2000 do
  lines[i] = table.concat(words, " ", i * 9, i * 9 + 11)
  rows[i] = string.format("%d,%s,2024-%02d-%02d,%.2f", i, words[i], draw(12), draw(28), numbers[i])
end

---@param name string
---@param repeats integer
---@param items any[]
---@param work fun(item: any): number its results add up to the checksum
local function measure(name, repeats, items, work)
  if not name:find(os.getenv("LUA_BENCH") or "") then
    return
  end
  local best, checksum = math.huge, 0
  for _ = 1, 3 do
    local start = os.clock()
    for _ = 1, repeats do
      for i = 1, #items do
        checksum = checksum + work(items[i])
      end
    end
    best = math.min(best, os.clock() - start)
  end
  print(string.format("%-18s %8.0f ns an item   checksum %.14g", name, best / repeats / #items * 1e9, checksum))
end

for _, case in ipairs { { "%S+", lines }, { "%a+", lines }, { "[^,]+", rows }, { "(%w+)%-(%w+)", rows } } do
  local pattern = case[1]
  measure("gmatch " .. pattern:sub(1, 11), 50, case[2], function(line)
    local n = 0
    for word in line:gmatch(pattern) do
      n = n + #word
    end
    return n
  end)
end

measure("match", 100, rows, function(row)
  local id, name, year = row:match("^(%d+),([^,]*),(%d%d%d%d)%-")
  return #id + #name + #year
end)
measure("match trim", 50, lines, function(line)
  return #line:match("^%s*(.-)%s*$")
end)
measure("find plain", 200, lines, function(line)
  return line:find("qu", 1, true) or 0
end)
measure("find pattern", 100, rows, function(row)
  return row:find("%d+%.%d+") or 0
end)
measure("gsub string", 50, lines, function(line)
  return #line:gsub("%s+", "__")
end)
measure("gsub function", 20, lines, function(line)
  return #line:gsub("%a+", string.upper)
end)
measure("format", 10, numbers, function(x)
  return #string.format("%5d %s %.2f", x, "item", x)
end)
measure("tonumber", 100, rows, function(row)
  return tonumber(row:sub(-4)) or 0
end)
measure("join with ..", 10, numbers, function(x)
  return #("key " .. x .. "\t" .. "value")
end)
measure("table.concat", 200, { words }, function(list)
  return #table.concat(list, " ")
end)

---@param order? fun(a: any, b: any): boolean
---@return fun(list: any[]): number
local function sorting(order)
  return function(list)
    local copy = {}
    for i = 1, #list do
      copy[i] = list[i]
    end
    table.sort(copy, order)
    return #tostring(copy[1000])
  end
end
local function descending(a, b)
  return a > b
end
measure("sort numbers", 10, { numbers }, sorting())
measure("sort strings", 10, { words }, sorting())
measure("sort by function", 10, { numbers }, sorting(descending))

measure("pcall", 30, numbers, function(x)
  return pcall(descending, x, 1) and 1 or 0
end)
measure("pcall and error", 5, numbers, function(x)
  return pcall(error, x, 0) and 0 or 1
end)

local forever = coroutine.wrap(function()
  while true do
    coroutine.yield(1)
  end
end)
measure("resume and yield", 30, numbers, forever)

measure("count in a table", 30, { words }, function(list)
  local counts, distinct = {}, 0
  for _, word in ipairs(list) do
    counts[word] = (counts[word] or 0) + 1
  end
  for _ in pairs(counts) do
    distinct = distinct + 1
  end
  return distinct
end)
measure("small table", 10, numbers, function(x)
  local point = { x = x, y = 1 }
  return point.x + point.y
end)

local function fibonacci(n)
  return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2)
end
measure("calls", 10, { 24 }, fibonacci)
measure("arithmetic", 100, { numbers }, function(list)
  local sum = 0
  for i = 1, #list do
    sum = sum + list[i] * list[i] % 7
  end
  return sum
end)
