-- Makes new tables out of others, which are left as they are.

local tables = {}

---Returns the fields of all the tables; a later one wins. Nil counts as an empty table.
---@param ... table?
---@return table
function tables.merged(...)
  local all = {}
  for i = 1, select("#", ...) do
    for name, value in pairs(select(i, ...) or {}) do
      all[name] = value
    end
  end
  return all
end

---Returns the items of all the lists, in order.
---@param ... any[]
---@return any[]
function tables.joined(...)
  local all = {}
  for _, list in ipairs { ... } do
    for _, item in ipairs(list) do
      all[#all + 1] = item
    end
  end
  return all
end

---Returns only the named fields.
---@param fields table
---@param names string[]
---@return table
function tables.picked(fields, names)
  local some = {}
  for _, name in ipairs(names) do
    some[name] = fields[name]
  end
  return some
end

---Returns the list of `fn(item, i)` for each item.
---@generic T, U
---@param list T[]
---@param fn fun(item: T, i: integer): U
---@return U[]
function tables.mapped(list, fn)
  local results = {}
  for i, item in ipairs(list) do
    results[i] = fn(item, i)
  end
  return results
end

return tables
