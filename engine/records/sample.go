package records

import "math/rand/v2"

// maxSampledKey is how much of a long string a Sampler keeps: enough for a bound.
const maxSampledKey = 256

// Sampler is a Sink that keeps a uniform sample of the keys. The same keys give the same sample.
type Sampler struct {
	Keys   [][]byte
	size   int
	seen   uint64
	random *rand.Rand
}

// NewSampler keeps up to size keys.
func NewSampler(size int) *Sampler {
	return &Sampler{size: size, random: rand.New(rand.NewPCG(1, 2))}
}

// Add implements Sink.
func (s *Sampler) Add(key, _ []byte) error {
	s.seen++
	if KindOf(key) == String {
		key = key[:min(len(key), maxSampledKey)]
	}
	if len(s.Keys) < s.size {
		s.Keys = append(s.Keys, append([]byte(nil), key...))
	} else if i := s.random.Uint64N(s.seen); i < uint64(s.size) {
		s.Keys[i] = append(s.Keys[i][:0], key...)
	}
	return nil
}
