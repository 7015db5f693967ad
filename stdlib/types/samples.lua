---@meta samples

local samples = {}

---Returns one of the small inputs that are built in for the examples.
---@param name string
---@return Data
function samples.file(name) end

return samples
