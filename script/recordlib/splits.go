package recordlib

import (
	"cmp"
	"fmt"
	"io"
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/data"
)

const (
	defaultTasks = 8
	minSplitSize = 64 << 10
	maxSplitSize = 64 << 20
	maxSplits    = 1_000_000
	maxHeadSize  = 1 << 20

	// When sizes are chosen automatically, work is estimated in bytes of plain text.
	costOfOpening    = 4 << 10
	compressionRatio = 4
	maxPackedFiles   = 4096
)

// splitter plans the splits of one input.
type splitter struct {
	L         *lua.LState
	m         *module
	given     options
	reading   Reading
	shared    *lua.LTable // the reading options of splits of whole files
	size      int64
	splits    *lua.LTable
	onlyHeads bool
	phase     float64

	pack                 []*data.Data
	packBytes, packWorth int64
}

func (m *module) splits(L *lua.LState) int { return m.split(L, false) }
func (m *module) heads(L *lua.LState) int  { return m.split(L, true) }

func (m *module) split(L *lua.LState, onlyHeads bool) int {
	o := optionsOf(L, L.Get(2), append([]string{"split_size", "tasks"}, readingOptions...)...)
	s := &splitter{L: L, m: m, given: o, reading: readingOf(o), splits: L.CreateTable(0, 0), onlyHeads: onlyHeads}
	s.shared, s.reading.Text = s.copyReading(), m.text()
	inputs := Inputs(L, L.Get(1))
	sizes := make([]int64, len(inputs))
	var total int64
	for i, d := range inputs {
		sizes[i] = data.Size(L, d)
		total += worth(d, sizes[i])
	}
	tasks := cmp.Or(o.whole("tasks", 1, maxSplits), defaultTasks)
	tasks *= total/(tasks*maxSplitSize) + 1 // whole rounds of equal tasks
	s.size = cmp.Or(o.whole("split_size", 1, 1<<53), max(total/tasks+1, minSplitSize))
	for i, d := range inputs {
		if sizes[i] <= s.size || !s.cut(d, sizes[i]) {
			s.addWhole(d, sizes[i])
		}
	}
	s.endPack()
	return push(L, s.splits, lua.LNumber(total))
}

// worth estimates the work of reading a file, in bytes of plain text.
func worth(d *data.Data, size int64) int64 {
	if formats.Compressed(d.Name) {
		size *= compressionRatio
	}
	return max(size, min(costOfOpening, 64*size))
}

func (s *splitter) copyReading() *lua.LTable {
	reading := s.L.CreateTable(0, 2)
	for _, name := range readingOptions {
		if s.given.has(name) {
			reading.RawSetString(name, s.given.get(name))
		}
	}
	return reading
}

func (s *splitter) add(d *data.Data, size int64, reading *lua.LTable) *lua.LTable {
	if s.splits.Len() == maxSplits {
		fail(s.L, "the input would make over %d splits; raise split_size", maxSplits)
	}
	split := s.L.CreateTable(0, 4)
	split.RawSetString("data", data.Value(s.L, d))
	split.RawSetString("size", lua.LNumber(size))
	split.RawSetString("reading", reading)
	s.splits.Append(split)
	return split
}

func (s *splitter) addWhole(d *data.Data, size int64) {
	if s.packWorth+worth(d, size)/2 > s.size || len(s.pack) == maxPackedFiles {
		s.endPack()
	}
	s.pack, s.packBytes, s.packWorth = append(s.pack, d), s.packBytes+size, s.packWorth+worth(d, size)
}

func (s *splitter) endPack() {
	if len(s.pack) > 0 && (!s.onlyHeads || !s.thinPack()) {
		s.add(data.Bundle(s.L, s.pack), s.packBytes, s.shared)
	}
	s.pack, s.packBytes, s.packWorth = nil, 0, 0
}

// nextPhase returns how far into a split the next file's heads lie. The phases spread
// evenly, or else files that are each in order would all give the same keys.
func (s *splitter) nextPhase() float64 {
	phase := s.phase
	s.phase = math.Mod(s.phase+math.Phi, 1)
	return phase
}

// thinPack adds a range of one of the pack's files, or else leaves the pack starting at that file.
func (s *splitter) thinPack() bool {
	offset := int64(s.nextPhase() * float64(s.packBytes))
	for len(s.pack) > 1 && offset >= data.Size(s.L, s.pack[0]) {
		size := data.Size(s.L, s.pack[0])
		s.pack, s.packBytes, offset = s.pack[1:], s.packBytes-size, offset-size
	}
	d, size := s.pack[0], data.Size(s.L, s.pack[0])
	if size < 2*minSplitSize {
		return false
	}
	cuts := s.cuts(d, size, size)
	if cuts.Offsets != nil {
		s.addRange(d, cuts, 0, float64(offset)/float64(size), s.readingOfPieces(cuts.Options))
	}
	return cuts.Offsets != nil
}

// cut adds the ranges of a large file, if it is of a kind that can be cut.
func (s *splitter) cut(d *data.Data, size int64) bool {
	cuts := s.cuts(d, size, s.size)
	if cuts.Offsets == nil {
		return false
	}
	s.endPack()
	reading, phase := s.readingOfPieces(cuts.Options), s.nextPhase()
	for i := range len(cuts.Offsets) - 1 {
		s.addRange(d, cuts, i, phase, reading)
	}
	return true
}

// cuts has no Offsets if the file must be read whole.
func (s *splitter) cuts(d *data.Data, size, every int64) formats.Cuts {
	if s.reading.Format == "files" || d.View.Part > 0 || d.View.Ranged || d.Origin.Kind == wire.Bundle {
		return formats.Cuts{}
	}
	if size/s.size > maxSplits {
		fail(s.L, "%s would make over %d splits; raise split_size", d.Name, maxSplits)
	}
	cut := formats.CutLines
	if s.reading.Format == "csv" {
		cut = formats.CutCSV
	}
	cuts, err := cut(d.Name, io.NewSectionReader(dataReader{s.L, d}, 0, size), s.reading.Options, every)
	if check(s.L, err); cuts.Offsets != nil && s.reading.SkipBad && !s.startsWell(d, cuts) {
		return formats.Cuts{}
	}
	return cuts
}

func (s *splitter) addRange(d *data.Data, cuts formats.Cuts, i int, phase float64, reading *lua.LTable) {
	start, end := cuts.Offsets[i], cuts.Offsets[i+1]
	if s.onlyHeads {
		var err error
		size := min(max((end-start)/8, minSplitSize), maxHeadSize)
		start, end, err = cuts.Narrow(dataReader{s.L, d}, i, int64(phase*float64(end-start)), size)
		check(s.L, err)
	}
	split := s.add(d.Range(start, end-start), end-start, reading)
	split.RawSetString("start", lua.LNumber(start))
	if cuts.Options.Width > 0 {
		split.RawSetString("width", lua.LNumber(cuts.Options.Width))
	}
}

// startsWell reports whether the first piece has a good record. If not, every
// record of the file may be bad, and only a reader of all of it can tell.
func (s *splitter) startsWell(d *data.Data, cuts formats.Cuts) bool {
	if s.reading.Format != "csv" && s.reading.Format != "jsonl" {
		return true
	}
	in, start := &Input{Reading: s.reading}, cuts.Offsets[0]
	in.Options = cuts.Options
	for _, section := range data.Sections(s.L, d.Range(start, cuts.Offsets[1]-start)) {
		in.Pieces = append(in.Pieces, formats.Piece{Section: section, Start: start})
	}
	c := s.m.newCursor(in)
	if !c.advance() {
		return false
	}
	defer c.lines.Close()
	return c.decode(s.L) != nil
}

// readingOfPieces returns the reading options with what the start of the file said.
func (s *splitter) readingOfPieces(found formats.Options) *lua.LTable {
	reading := s.copyReading()
	reading.RawSetString("skip", lua.LNil)
	if s.reading.Format == "csv" {
		reading.RawSetString("separator", lua.LString([]byte{found.Separator}))
	}
	if found.Names != nil {
		reading.RawSetString("header", textList(s.L, found.Names))
	}
	return reading
}

// dataReader reads ranges of a Data, and fetches no more of it than those.
type dataReader struct {
	L *lua.LState
	d *data.Data
}

func (r dataReader) ReadAt(b []byte, offset int64) (n int, err error) {
	for _, section := range data.Sections(r.L, r.d.Range(offset, int64(len(b)))) {
		file, err := section.Open()
		if err != nil {
			return n, err
		}
		read, err := io.ReadFull(file, b[n:n+int(section.Length)])
		file.Close()
		if n += read; err != nil {
			return n, fmt.Errorf("%s: %w", r.d.Name, err)
		}
	}
	if n < len(b) {
		return n, io.EOF
	}
	return n, nil
}
