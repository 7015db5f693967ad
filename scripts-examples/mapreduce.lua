-- Count the words of some text with MapReduce, and print the commonest.
local mapreduce, text = require "mapreduce", require "text"

local p = params {
  input = { type = "list", help = "files, globs or directories to read (default: a sample)" },
  output = { type = "string", help = "a directory for all the counts" },
  top = { default = 10, help = "how many words to print" },
}

---Returns the n entries with the highest counts; among equals, the first in key order.
local function commonest(counts, n)
  local best, least = {}, 0
  local function trim()
    table.sort(best, function(a, b)
      return a.count > b.count or a.count == b.count and a.word < b.word
    end)
    while #best > n do
      least = table.remove(best).count
    end
  end
  for word, count in counts:pairs() do
    if count > least then
      best[#best + 1] = { word = word, count = count }
      if #best > 2 * n then
        trim()
      end
    end
  end
  trim()
  return best
end

function main()
  require("check").count("--top", p.top, 0)
  local counts = mapreduce {
    input = p.input or require("samples").file("catch.txt"),
    output = p.output,
    map = function(line, emit)
      for word in text.words(text.lower(line)) do
        emit(word, 1)
      end
    end,
    reduce = "sum",
  }
  for _, entry in ipairs(commonest(counts, p.top)) do
    print(entry.word, entry.count)
  end
end
