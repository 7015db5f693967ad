---@meta records

---The operations that programming models are built from. See docs/records.md.
local records = {}

---@alias records.Key string|number|boolean|records.Key[]
---@alias records.Emit fun(key: records.Key, value?: any)
---@alias records.Iterator fun(): any, any, any
---@alias records.Values fun(): any
---@alias records.Format "lines"|"csv"|"tsv"|"jsonl"|"fields"|"files"|"pairs"
---@alias records.Combine "sum"|"min"|"max"|"count"|fun(a: any, b: any): any

---A path, a glob, a directory, a Data, a result, or a list of them.
---@alias records.Input string|Data|records.Result|records.Input[]

---Pairs to take: an input, a split, an iterator of this module, or a function that emits them.
---@alias records.Source records.Input|records.Split|records.Iterator|fun(emit: records.Emit)

---What a model returns. Any table with a Data in `data` can be another model's input.
---@class records.Result
---@field data Data

---@class records.Reading
---@field format? records.Format "lines" by default
---@field skip? integer lines to pass over at the start of each file
---@field encoding? string such as "windows-1252"
---@field bad_records? "error"|"skip"
---@field separator? string csv: by default, the one that the header uses
---@field header? boolean|string[] csv: false, or the names of the columns, if the first row is data
---@field quote? boolean csv: false if quotation marks are ordinary text
---@field types? table<string|integer, "number"|"string"> csv: columns to convert
---@field columns? string[] csv, jsonl: the only columns wanted

---@class records.Splitting: records.Reading
---@field split_size? integer bytes in a split
---@field tasks? integer about how many splits to make if split_size is not set; 8 by default

---A task's share of an input: some whole files, or a range of one.
---@class records.Split
---@field data Data
---@field size integer
---@field reading records.Reading
---@field start? integer where the range starts in its file

---@class records.Output
---@field name string the task's output to write
---@field format? "records"|"text" "records" by default
---@field separator? string text: what comes between key and value; a tab by default
---@field partitions? integer makes an output that records.part can select from
---@field partition? string|records.Key[]|fun(key: any, partitions: integer): integer by hash by default
---@field sort? boolean
---@field order? string sort by fields of the key, such as "-k1,1 -k2,2nr"
---@field key_separator? string between those fields; a tab by default
---@field combine? records.Combine keep one value a key; implies sort

---@class records.Merging
---@field combine? records.Combine
---@field progress? boolean report the task's progress while merging

---@class records.Program
---@field cmd? (string|number|Data)[]
---@field sh? string
---@field args? (string|number|Data)[]
---@field env? table<string, string|number>
---@field inputs? table<string, Data> staged in the program's directory
---@field input_separator? string between key and value on its stdin; a tab by default
---@field plain? boolean write no separator before a nil value, and start even with no input
---@field separator? string between the fields of its stdout; a tab by default
---@field key_fields? integer how many of those are the key; 1 by default
---@field each_file? fun(name: string, start: integer, size: integer): table<string, string|number> run once a file

---Returns the files of an input. A directory's `_*` and `.*` files are left out.
---@param input records.Input
---@return Data[]
function records.inputs(input) end

---Cuts an input at record boundaries, and packs small files together.
---@param input records.Input
---@param options? records.Splitting
---@return records.Split[] splits
---@return integer size the input's estimated bytes of plain text, whatever the splits are
function records.splits(input, options) end

---Like `splits`, but each keeps only a short stretch. It is for taking samples.
---@param input records.Input
---@param options? records.Splitting
---@return records.Split[] splits
function records.heads(input, options) end

---Iterates over `record, file_name`; for the format "pairs", over `key, value, file_name`.
---@param source records.Split|records.Input
---@param options? records.Reading not with a split, which carries its own
---@return records.Iterator
function records.read(source, options) end

---Calls `fn(record, extra, file_name)` for each record. An error in it names the file and line.
---@param source records.Split|records.Input|records.Iterator
---@param fn function
---@param extra? any usually an emit function
function records.each(source, fn, extra) end

---Iterates over `key, value` in stored order.
---@param source records.Source
---@return records.Iterator
function records.pairs(source) end

---Iterates over `key, value` in key order. Equal keys keep their order.
---@param source records.Source
---@param options? records.Merging
---@return records.Iterator
function records.sorted(source, options) end

---Iterates over `key, values` in key order.
---@param source records.Source
---@param options? records.Merging
---@return fun(): any, records.Values
function records.groups(source, options) end

---Iterates over every key of any source, in order, with the values that each source has for it.
---@param left records.Source
---@param right records.Source
---@param ... records.Source
---@return fun(): any, records.Values, records.Values, ...
function records.join(left, right, ...) end

---Writes the pairs of a source to one output of the task, or to each of several.
---@param output records.Output|records.Output[]
---@param source records.Source
function records.write(output, source) end

---Emits every pair of a source without making Lua values of them.
---@param source records.Source
---@param emit records.Emit
function records.copy(source, emit) end

---Runs a program on the source, as lines, and iterates over the pairs that it printed. Only in a task.
---@param program records.Program
---@param source records.Source
---@return records.Iterator
function records.pipe(program, source) end

---Returns the partition, from 1, that a key goes to by default.
---@param key records.Key
---@param partitions integer
---@return integer
function records.partition_of(key, partitions) end

---Returns up to `size` keys of a source, chosen evenly and repeatably.
---@param source records.Source
---@param size integer
---@return records.Key[]
function records.sample(source, size) end

---Returns the bounds that divide sampled keys into equal ranges, for the option `partition`.
---@param keys records.Key[]
---@param partitions integer
---@return records.Key[]
function records.bounds(keys, partitions) end

---Returns one Data that stands for many, and costs their number once however many tasks use it.
---@param members Data[]
---@return Data
function records.bundle(members) end

---Returns a partition, from 1, of a partitioned output or of each in a bundle.
---@param data Data
---@param index integer
---@return Data
function records.part(data, index) end

---Returns a directory of `part-00000`... and `_SUCCESS`, to publish with MoveData.
---@param parts Data[]
---@param suffix? string such as ".csv"
---@return Data
function records.directory(parts, suffix) end

---Raises an error now if an output could not be published at this path, or would replace an input of the job.
---@param path string
---@param kind? "directory"|"file" a directory by default
function records.check_output(path, kind) end

return records
