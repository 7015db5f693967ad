---@meta text

---UTF-8 text. Invalid bytes separate words and are otherwise kept.
---@class text
text = {}

---Iterates over the runs of Unicode letters and marks.
---@param s string
---@return fun(): string
---@nodiscard
function text.words(s) end

---@param s string
---@return string
---@nodiscard
function text.lower(s) end

---@param s string
---@return string
---@nodiscard
function text.upper(s) end

---Cuts `s` at each `separator`, which is plain text; with none, at runs of white space.
---@param s string
---@param separator? string
---@return string[]
---@nodiscard
function text.split(s, separator) end

---Removes white space from both ends.
---@param s string
---@return string
---@nodiscard
function text.trim(s) end

return text
