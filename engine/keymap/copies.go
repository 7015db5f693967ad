package keymap

// Copies makes short-lived copies of byte slices. The zero value is ready.
type Copies struct {
	buffer []byte
	used   int
}

// Of returns a copy that is valid until Of is called after a Reset.
func (c *Copies) Of(b []byte) []byte {
	const short = 16
	if len(c.buffer)-c.used < len(b)+short {
		c.buffer = make([]byte, 2*(c.used+len(b)+short)) // earlier copies keep the old one
	}
	to := c.buffer[c.used:]
	if c.used += len(b); len(b) <= short && cap(b) >= short {
		moved := [short]byte(b[:short]) // no call, and no branch on the length
		*(*[short]byte)(to) = moved
	} else {
		copy(to, b)
	}
	return to[:len(b)]
}

// Many reports whether the copies take so much memory that they should be used now.
func (c *Copies) Many() bool { return c.used > 256<<10 }

// Reset lets the memory be used again.
func (c *Copies) Reset() { c.used = 0 }
