-- The allpairs workload, with its Hamming distance spelt in many ways.
local allpairs = require "allpairs"

local p = params {
  sequences = { type = "string", required = true, help = "a file of one sequence a line" },
  output = { type = "string", required = true, help = "a file for lines of i, j and distance" },
  spelling = "sub",
}

---@type table<string, fun(x: string, y: string): integer>
local spellings = {}

function spellings.sub(x, y)
  assert(#x == #y, "the lengths differ")
  local distance = 0
  for i = 1, #x do
    if x:sub(i, i) ~= y:sub(i, i) then
      distance = distance + 1
    end
  end
  return distance
end

function spellings.while_loop(x, y)
  local distance, i = 0, 1
  while i <= string.len(x) do
    local a, b = string.byte(x, i, i), string.byte(y, i, i)
    distance, i = distance + (a == b and 0 or 1), i + 1
  end
  return distance
end

function spellings.backwards(x, y)
  local distance, i = #x, 0
  repeat
    i = i - 1
    if x:byte(i) == y:byte(i) then
      distance = distance - 1
    end
  until i == -#x
  return distance
end

function spellings.arithmetic(x, y)
  local distance = 0
  for i = 1, math.min(#x, #y) do
    distance = distance + math.min(1, math.abs(x:byte(i) - y:byte(i)))
  end
  return distance
end

function spellings.match(x, y)
  local distance = 0
  for i = 1, #x do
    if x:match(".", i) ~= y:match(".", i) then
      distance = distance + 1
    end
  end
  return distance
end

local IS_BASE = { A = true, C = true, G = true, T = true }

function spellings.look_up(x, y)
  local distance = 0
  for i = 1, #x do
    local a, b = x:sub(i, i), y:sub(i, i)
    if IS_BASE[a] and IS_BASE[b] and a ~= b then
      distance = distance + 1
    end
  end
  return distance
end

function spellings.unrolled(x, y)
  local distance = 0
  for i = 1, #x, 4 do
    local a, b, c, d = x:byte(i, i + 3)
    local e, f, g, h = y:byte(i, i + 3)
    distance = distance + (a ~= e and 1 or 0) + (b ~= f and 1 or 0) + (c ~= g and 1 or 0) + (d ~= h and 1 or 0)
  end
  return distance
end

---@param text string
---@param i integer
---@return string
local function letter_at(text, i)
  return text:sub(i, i)
end

---@param a string
---@param b string
---@return boolean
local function differ(a, b)
  return a ~= b
end

function spellings.helpers(x, y)
  local distance = 0
  for i = 1, #x do
    if differ(letter_at(x, i), letter_at(y, i)) then
      distance = distance + 1
    end
  end
  return distance
end

function spellings.closure(x, y)
  local distance = 0
  local function visit(i)
    if x:byte(i) ~= y:byte(i) then
      distance = distance + 1
    end
  end
  for i = 1, #x do
    visit(i)
  end
  return distance
end

---@param x string
---@param y string
---@param i integer
---@param distance integer
---@return integer
local function count_from(x, y, i, distance)
  if i > #x then
    return distance
  end
  return count_from(x, y, i + 1, x:byte(i) == y:byte(i) and distance or distance + 1)
end

function spellings.tail_calls(x, y)
  return count_from(x, y, 1, 0)
end

---@param x string
---@param y string
---@param i integer
---@return integer
local function count_up_to(x, y, i)
  return i == 0 and 0 or count_up_to(x, y, i - 1) + (x:byte(i) == y:byte(i) and 0 or 1)
end

function spellings.recursion(x, y)
  return count_up_to(x, y, #x)
end

function spellings.gmatch(x, y)
  local distance, i = 0, 0
  for letter in x:gmatch(".") do
    i = i + 1
    if letter ~= y:sub(i, i) then
      distance = distance + 1
    end
  end
  return distance
end

function spellings.utf8(x, y)
  local distance, next_of_y = 0, y:gmatch("[%z\1-\127\194-\244][\128-\191]*")
  for character in x:gmatch("[%z\1-\127\194-\244][\128-\191]*") do
    if character ~= next_of_y() then
      distance = distance + 1
    end
  end
  return distance
end

function spellings.two_iterators(x, y)
  local distance, next_of_y = 0, y:gmatch("%a")
  for letter in x:gmatch("%a") do
    if letter ~= next_of_y() then
      distance = distance + 1
    end
  end
  return distance
end

---@param x string
---@param y string
---@return fun(): string?, string?
local function zip(x, y)
  local i = 0
  return function()
    i = i + 1
    if i <= #x then
      return x:sub(i, i), y:sub(i, i)
    end
  end
end

function spellings.own_iterator(x, y)
  local distance = 0
  for a, b in zip(x, y) do
    if a ~= b then
      distance = distance + 1
    end
  end
  return distance
end

function spellings.gsub(x, y)
  local distance = 0
  local _ = x:gsub("()(.)", function(i, letter)
    if letter ~= y:sub(i, i) then
      distance = distance + 1
    end
  end)
  return distance
end

function spellings.gsub_deleting(x, y)
  local unequal = x:gsub("()(.)", function(i, letter)
    return letter == y:sub(i, i) and ""
  end)
  return #unequal
end

function spellings.list_of_places(x, y)
  local places = {}
  for i = 1, #x do
    if x:byte(i) ~= y:byte(i) then
      places[#places + 1] = i
    end
  end
  return #places
end

---@param a any[]
---@param b any[]
---@return integer
local function count_unequal(a, b)
  local count = 0
  for i, item in ipairs(a) do
    if item ~= b[i] then
      count = count + 1
    end
  end
  return count
end

function spellings.byte_lists(x, y)
  return count_unequal({ x:byte(1, -1) }, { y:byte(1, -1) })
end

---@param text string
---@return string[]
local function split_by_sub(text)
  local letters = {}
  for i = 1, #text do
    letters[i] = text:sub(i, i)
  end
  return letters
end

function spellings.lists_by_sub(x, y)
  return count_unequal(split_by_sub(x), split_by_sub(y))
end

---@param text string
---@return string[]
local function split_by_gmatch(text)
  local letters = {}
  for letter in text:gmatch(".") do
    table.insert(letters, letter)
  end
  return letters
end

function spellings.lists_by_gmatch(x, y)
  return count_unequal(split_by_gmatch(x), split_by_gmatch(y))
end

---@param text string
---@return string[]
local function split_by_gsub(text)
  local letters = {}
  local _ = text:gsub(".", function(letter)
    letters[#letters + 1] = letter
  end)
  return letters
end

function spellings.lists_by_gsub(x, y)
  return count_unequal(split_by_gsub(x), split_by_gsub(y))
end

---@param list any[]
---@param change fun(item: any, i: integer): any
---@return any[]
local function map(list, change)
  local changed = {}
  for i, item in ipairs(list) do
    changed[i] = change(item, i)
  end
  return changed
end

---@param list any[]
---@param total any
---@param combine fun(total: any, item: any): any
---@return any
local function fold(list, total, combine)
  for _, item in ipairs(list) do
    total = combine(total, item)
  end
  return total
end

function spellings.map_and_fold(x, y)
  local flags = map(split_by_sub(x), function(letter, i)
    return letter == y:sub(i, i) and 0 or 1
  end)
  return fold(flags, 0, function(total, flag)
    return total + flag
  end)
end

function spellings.peeling(x, y)
  local distance = 0
  while #x > 0 do
    if x:sub(1, 1) ~= y:sub(1, 1) then
      distance = distance + 1
    end
    x, y = x:sub(2), y:sub(2)
  end
  return distance
end

allpairs { a = p.sequences, output = p.output, min = 0, compare = spellings[p.spelling] }
