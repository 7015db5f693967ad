-- Checks of arguments and options whose errors point at the user's line, not at the library's.

local blame = require "blame"

local check = {}

---Raises an error at the line where the user called the library.
---@param format string
---@param ... any
function check.fail(format, ...)
  error(blame.where() .. format:format(...), 0)
end

---Checks the type of a value. `types` lists names with `|` between them, such as "string|function|nil".
---@param name string
---@param value any
---@param types string
function check.argument(name, value, types)
  if types ~= "any" and not ("|" .. types .. "|"):find("|" .. type(value) .. "|", 1, true) then
    local wanted = types:gsub("|nil", ""):gsub("|", " or ")
    check.fail(
      value == nil and "%s is missing: it needs a %s" or "%s must be a %s, not a %s",
      name,
      wanted,
      type(value)
    )
  end
end

---Checks that a value is one of a few names.
---@param name string
---@param value any
---@param choices string[]
function check.choice(name, value, choices)
  for _, choice in ipairs(choices) do
    if value == choice then
      return
    end
  end
  local shown = type(value) == "table" and "a table" or '"' .. tostring(value) .. '"'
  check.fail("%s cannot be %s%s", name, shown, blame.hint(tostring(value), choices))
end

---Checks that a value, unless it is nil, is a whole number of at least `least`.
---@param name string
---@param value any
---@param least integer
function check.count(name, value, least)
  if value ~= nil and (type(value) ~= "number" or value % 1 ~= 0 or value < least) then
    check.fail("%s must be a whole number of at least %d, not %s", name, least, tostring(value))
  end
end

---Checks a table of options against the types of those that are known, as `check.argument` takes them.
---@param owner string
---@param options any
---@param known table<string, string>
function check.options(owner, options, known)
  check.argument(owner .. "'s options", options, "table")
  local names = {}
  for name in pairs(known) do
    names[#names + 1] = name
  end
  for name in pairs(options) do
    if not known[name] then
      check.fail('%s has no option "%s"%s', owner, tostring(name), blame.hint(tostring(name), names))
    end
  end
  for _, name in ipairs(names) do
    check.argument(owner .. "'s " .. name, options[name], known[name])
  end
end

return check
