---@meta rows

---Steps over items with named columns, which datasets are built from. See docs/rows.md.
local rows = {}

---@alias rows.Format "text"|"csv"|"tsv"|"jsonl"|"parquet"

---A source, a middle step or a sink, with the fields of its `op`.
---@class rows.Step
---@field op string
---@field label? string the same in every task, and different from step to step
---@field [string] any

---@class rows.Total
---@field count integer
---@field bytes integer in the cells that were stored
---@field columns? string[] in the order of first appearance; nil if there are too many, or they were not even
---@field types? ("string"|"integer"|"number"|"boolean")[]
---@field sample string[] keys for records.bounds

---Runs a source, any middle steps and a sink, and returns a report for `rows.total`.
---@param steps rows.Step[]
---@return string
function rows.run(steps) end

---Puts reports together. A column that no row had and keys of mixed types are errors.
---@param reports string[]
---@return rows.Total
function rows.total(reports) end

---Checks a step's columns, and returns those that its input must have. Nil stands for all.
---@param step rows.Step
---@param wanted? string[] the columns that are used after the step
---@return string[]?
function rows.needs(step, wanted) end

---Returns a name for the steps.
---@param steps rows.Step[]
---@return string
function rows.describe(steps) end

---Returns inputs for the source `parquet`, then about how many bytes the rows have.
---@param input records.Input
---@param split_size? integer
---@return table[], integer
function rows.parquet_splits(input, split_size) end

---In a task, writes one Parquet file of several that the sink `write` made with these columns and types.
---@param spec { input: records.Input, output: { name: string }, columns: string[], types: string[] }
function rows.concat_parquet(spec) end

---Returns the format and the compression that a file's name asks for.
---@param file string
---@return rows.Format, "none"|"gz"|"zst"
function rows.format_of(file) end

return rows
