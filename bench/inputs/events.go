package inputs

import (
	"fmt"
	"io"
	"math/rand"
	"strings"
)

// An event has what plain tables lack: text that needs quoting or escaping, and a long key that is not ASCII.
type event struct {
	user, city, page, note string
	cents                  int
}

func newEvent(random *rand.Rand, events int) event {
	cities := []string{"Paris, TX", `Saint "Nick"`, "Zürich", "東京", "São Paulo"}
	return event{
		user:  randomString(random, "0123456789abcdef", 32),
		city:  cities[random.Intn(len(cities))],
		page:  fmt.Sprintf("https://example.org/商品/catalogue/items/%d", random.Intn(max(1, events/4))),
		note:  "seen, " + randomString(random, "abcdefgh ,", 5+random.Intn(30)),
		cents: random.Intn(100_000),
	}
}

// EventsCSV writes rows in which all text is quoted. Each page occurs about four times.
func EventsCSV(w io.Writer, random *rand.Rand, events int) {
	fmt.Fprintln(w, "id,user,city,page,note,cents")
	for i := range events {
		e := newEvent(random, events)
		fmt.Fprintf(w, `%d,"%s","%s","%s","%s",%d`+"\n", i, e.user, strings.ReplaceAll(e.city, `"`, `""`), e.page, e.note, e.cents)
	}
}

// EventsJSON writes the same as JSON Lines.
func EventsJSON(w io.Writer, random *rand.Rand, events int) {
	for i := range events {
		e := newEvent(random, events)
		fmt.Fprintf(w, `{"id":%d,"user":%q,"city":%q,"page":%q,"note":%q,"cents":%d}`+"\n", i, e.user, e.city, e.page, e.note, e.cents)
	}
}
