---@meta json

---JSON text to Lua values and back.
---@class json
---@field null userdata JSON's null, which a table can hold where nil would leave a hole
json = {}

---Returns compact JSON with sorted keys. A table with the keys 1 to n, or none, is an array.
---@param value any
---@return string
---@nodiscard
function json.encode(value) end

---Returns the one value in `source`, or raises an error with the line and column.
---@param source string
---@return any
function json.decode(source) end

return json
