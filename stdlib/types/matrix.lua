---@meta matrix

---The operations that All-Pairs is built from. See docs/allpairs.md.
local matrix = {}

---@alias matrix.Measure "hamming"|"levenshtein"|"jaccard"|"cosine"
---@alias matrix.Compare matrix.Measure|string|records.Program|fun(x: any, y: any): any

---Which cells to keep; with none of min, max and top, all of them.
---@class matrix.Keep
---@field min? number
---@field max? number
---@field top? integer the best cells of each row
---@field best? "highest"|"lowest"
---@field diagonal? boolean false leaves out the cells where i equals j

---@class matrix.Set
---@field items any[]|Data a list, or what matrix.items wrote
---@field count integer

---@class matrix.Band: matrix.Set
---@field first integer the number of its first item

---@class matrix.Block
---@field rows matrix.Band
---@field columns matrix.Band
---@field compare matrix.Compare
---@field keep? matrix.Keep
---@field symmetric? boolean

---@class matrix.Result: records.Result
---@field rows integer
---@field columns integer
local Result = {}

---Returns a cell, or nil if it was not kept.
---@param i integer
---@param j integer
---@return any
function Result:get(i, j) end

---Returns the cells of a row, by column.
---@param i integer
---@return table<integer, any>
function Result:row(i) end

---Checks both, sets `keep.best` for a distance, and returns the comparison in a form that can travel.
---@param compare matrix.Compare
---@param keep matrix.Keep
---@return matrix.Compare
function matrix.prepare(compare, keep) end

---Writes the lines that are not blank to the output "items". A measure checks each.
---@param input Data|Data[]
---@param reading? records.Reading
---@param compare? matrix.Compare
---@return integer count
function matrix.items(input, reading, compare) end

---Cuts a set into runs of `size` items.
---@param set matrix.Set
---@param size integer
---@return matrix.Band[]
function matrix.bands(set, size) end

---Times a corner of a block: the seconds for a cell, and the bytes in an item.
---@param block matrix.Block
---@return { seconds: number, bytes: number }
function matrix.time(block) end

---Writes a block to the output "block" and, if it is symmetric and off the diagonal, its transpose to "mirror".
---@param block matrix.Block
function matrix.compare(block) end

---Joins a bundle of blocks, from left to right, into the output "rows" and, if asked, "text".
---@param band { blocks: Data, keep: matrix.Keep?, text: boolean? }
function matrix.join(band) end

---Returns a reader of the "rows" of all bands.
---@param bands Data[]
---@param layout { rows: integer, columns: integer, height: integer, keep: matrix.Keep?, compare: matrix.Compare? }
---@return matrix.Result
function matrix.open(bands, layout) end

return matrix
