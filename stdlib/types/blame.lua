---@meta blame

local blame = {}

---Returns "file:line: " of the nearest caller that is the user's own code, or "".
---@return string
function blame.where() end

---Returns the end of a message about an unknown name: a suggestion, or the known names.
---@param name string
---@param known string[]
---@return string
function blame.hint(name, known) end

return blame
