package graph

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"

	"github.com/tfengine/tfengine/store/parts"
)

// Partition is some vertices, numbered from 0, and the edges that leave them.
type Partition struct {
	ids      names
	edgeEnds words  // by vertex
	targets  words  // by edge, an index into wanted
	weights  []byte // by edge, a float64; empty if all are 1

	wanted     names // the distinct targets, grouped by their partition
	wantedEnds words // by partition

	routes    words // for each id that a partition wants from this one, its vertex
	routeEnds words // by partition
}

func (p *Partition) arrays() []*[]byte {
	arrays := []*[]byte{&p.ids.text, &p.wanted.text, &p.weights}
	for _, w := range []*words{&p.ids.ends, &p.edgeEnds, &p.targets, &p.wanted.ends, &p.wantedEnds, &p.routes, &p.routeEnds} {
		arrays = append(arrays, (*[]byte)(w))
	}
	return arrays
}

// Load returns the partition that Write stored. It keeps the bytes.
func Load(stored []byte) (*Partition, error) {
	p := &Partition{}
	return p, readArrays(stored, partitionMark, p.arrays()...)
}

// Write stores the partition.
func (p *Partition) Write(w io.Writer) error { return writeArrays(w, partitionMark, p.arrays()...) }

// Len returns the number of vertices.
func (p *Partition) Len() int { return p.ids.len() }

// EdgeCount returns the number of edges.
func (p *Partition) EdgeCount() int { return p.targets.len() }

// ID returns the id of a vertex. Its bytes never change.
func (p *Partition) ID(vertex int) []byte { return p.ids.at(vertex) }

// Edges returns the range of the edges that leave a vertex, in the order of the input.
func (p *Partition) Edges(vertex int) (first, end int) { return p.edgeEnds.span(vertex) }

// Target returns the id that an edge leads to. Its bytes never change.
func (p *Partition) Target(edge int) []byte { return p.wanted.at(p.targets.at(edge)) }

// Weight returns the weight of an edge.
func (p *Partition) Weight(edge int) float64 {
	if len(p.weights) == 0 {
		return 1
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(p.weights[8*edge:]))
}

func (p *Partition) partitions() int { return p.wantedEnds.len() }

// writeEach writes a partitioned file, with what encode gives for each partition of the graph.
func (p *Partition) writeEach(w io.Writer, encode func(out *bytes.Buffer, partition int)) error {
	var out bytes.Buffer
	var ends []int64
	var written int64
	for i := range p.partitions() {
		encode(&out, i)
		n, err := out.WriteTo(w)
		if err != nil {
			return err
		}
		written += n
		ends = append(ends, written)
	}
	_, err := w.Write(parts.AppendIndex(nil, ends))
	return err
}
