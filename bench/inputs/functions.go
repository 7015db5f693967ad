package inputs

import (
	"fmt"
	"io"
	"math/rand"
	"strings"
)

// Points writes lines of eight whole coordinates below 1,000.
func Points(w io.Writer, random *rand.Rand, count int) {
	for range count {
		var point [8]int
		for i := range point {
			point[i] = random.Intn(1000)
		}
		fmt.Fprintln(w, strings.Trim(fmt.Sprint(point), "[]"))
	}
}

// AccessLog writes a web server's log in the Common Log Format.
func AccessLog(w io.Writer, random *rand.Rand, lines int) {
	page, statuses := zipf(random, 5000, 1), []int{200, 200, 200, 200, 200, 200, 304, 404, 500}
	for i := range lines {
		fmt.Fprintf(w, "10.%d.%d.%d - - [%02d/Mar/2024:%02d:%02d:%02d +0000] \"GET /articles/%d.html HTTP/1.1\" %d %d\n",
			random.Intn(256), random.Intn(256), random.Intn(256), 1+i/86400%28, i/3600%24, i/60%60, i%60,
			page(), statuses[random.Intn(len(statuses))], random.Intn(50_000))
	}
}
