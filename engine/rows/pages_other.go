//go:build !linux

package rows

// scattered returns a slice of n items that will be read at random.
func scattered[T any](n int) []T { return make([]T, n) }
