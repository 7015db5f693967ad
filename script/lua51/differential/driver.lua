-- Runs generated cases, each with fresh globals, and reports one line for each.

---@param value any
---@param depth integer how many levels of tables to open
---@return string
local function show(value, depth)
  local kind = type(value)
  if kind == "number" then
    return value ~= value and "nan" or string.format("%.17g", value)
  elseif kind == "string" then
    return "'" .. value:gsub("%-nan", "nan") .. "'"
  elseif kind == "table" and depth > 0 then
    local entries = {}
    for key, item in next, value do
      entries[#entries + 1] = show(key == 0 and 0 or key, 0) .. "=" .. show(item, depth - 1)
    end
    table.sort(entries)
    return "{" .. table.concat(entries, ",") .. "}"
  end
  return kind == "boolean" and tostring(value) or kind
end

---@param log fun(...): ...
---@return table metatable one whose every event is logged
local function logging_metatable(log)
  local metatable = {}
  for event in ("add sub mul div mod pow unm concat eq lt le index newindex call len"):gmatch("%a+") do
    metatable["__" .. event] = function(...)
      log(event, ...)
      return #event % 3 > 0 and #event, event
    end
  end
  return metatable
end

---@param trace string[]
---@return table
local function new_globals(trace)
  local globals, fuel = setmetatable({}, { __index = _G }), 60
  function globals.log(...)
    for i = 1, select("#", ...) do
      trace[#trace + 1] = show((select(i, ...)), 2)
    end
    trace[#trace + 1] = ";"
    return ...
  end
  function globals.spent()
    fuel = fuel - 1
    return fuel < 0 or fuel % 4 == 0
  end
  function globals.cut(value)
    return type(value) == "string" and value:gsub("%-nan", "nan"):sub(1, 12) or value
  end
  globals.Logged = logging_metatable(globals.log)
  return globals
end

---@param source string
---@return string
local function run(source)
  local trace = {}
  local globals = new_globals(trace)
  local case, mistake = loadstring(source, "=case")
  if case then
    globals.log(pcall(setfenv(case, globals), 7, nil, "8"))
  end
  local line = mistake or table.concat(trace, " ")
  if source:find("^%-%-nameless") then -- lua5.1 guesses a name for the value of an "and" or "or"
    line = line:gsub("%a+ '[^']*' %((a %a+ value)%)", "%1")
  end
  return (line:gsub("[^ -~]", function(c)
    return "\\" .. c:byte()
  end))
end

---@param cases string[]
---@return string
return function(cases)
  local lines = {}
  for i, source in ipairs(cases) do
    lines[i] = run(source)
  end
  return table.concat(lines, "\n")
end
