-- Count the ways to place n queens, by a search that splits itself wherever it turns out to be large.
--
-- A task searches until its budget is spent, and returns the positions that it did not reach. An actor
-- waits for the task, and then for a new actor on each of those. Waiting actors hold no cpu.

local p = params {
  n = { default = 9, help = "the side of the board" },
  budget = { type = "number", help = "queens that one task places before it hands the rest back" },
}

---A task: counts the solutions that start with `queens`, the column of the queen in each row so far.
---@param n integer
---@param queens integer[]
---@param budget integer
---@return { solutions: integer, unfinished: integer[][] }
local function explore(n, queens, budget)
  local columns, rising, falling, unfinished = {}, {}, {}, {}
  for i = 1, 2 * n do
    columns[i], rising[i], falling[i] = false, false, false
  end
  local function mark(row, column, taken)
    queens[row], columns[column], rising[row + column], falling[n + row - column] = column, taken, taken, taken
  end
  local function count(row)
    if row > n then
      return 1
    end
    local solutions = 0
    for column = 1, n do
      if not (columns[column] or rising[row + column] or falling[n + row - column]) then
        mark(row, column, true)
        budget = budget - 1
        if budget >= 0 or n - row <= 5 then -- the last rows are not worth a task
          solutions = solutions + count(row + 1)
        else
          unfinished[#unfinished + 1] = { unpack(queens, 1, row) }
        end
        mark(row, column, false)
      end
    end
    return solutions
  end
  for row, column in ipairs(queens) do
    mark(row, column, true)
  end
  return { solutions = count(#queens + 1), unfinished = unfinished }
end

local function search(n, queens, budget)
  local found = send(RunTask { fn = explore, args = { n, queens, budget } }):wait().value
  local solutions, actors = found.solutions, {}
  for i, position in ipairs(found.unfinished) do
    actors[i] = spawn(search, n, position, budget)
  end
  for _, actor in ipairs(actors) do
    solutions = solutions + actor:wait()
  end
  return solutions
end

function main()
  local check = require "check"
  check.count("--n", p.n, 1)
  check.count("--budget", p.budget, 1)
  print(search(p.n, {}, p.budget or (2 ^ (p.n + 1))))
end
