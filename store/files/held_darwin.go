package files

import "os"

// advertise has nothing to add: here fcntl sees an flock.
func advertise(*os.File) {}
