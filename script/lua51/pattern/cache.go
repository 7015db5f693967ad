package pattern

import "strings"

const cacheLimit = 512

// Cache compiles each pattern once. The zero value is ready for use by one goroutine.
type Cache struct {
	recent [16]cached // by length, to spare a loop's few patterns the hashing
	all    map[string]cached
}

type cached struct {
	source  string
	pattern *Pattern
}

// Get returns source, compiled.
func (c *Cache) Get(source string) *Pattern {
	slot := &c.recent[len(source)%len(c.recent)]
	if slot.source != source || slot.pattern == nil {
		*slot = c.load(source)
	}
	return slot.pattern
}

func (c *Cache) load(source string) cached {
	entry, ok := c.all[source]
	if !ok {
		if c.all == nil || len(c.all) == cacheLimit {
			c.all = map[string]cached{}
		}
		entry = cached{strings.Clone(source), Compile(source)}
		c.all[entry.source] = entry
	}
	return entry
}
