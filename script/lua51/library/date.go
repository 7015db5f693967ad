package library

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/number"
	"github.com/tfengine/tfengine/script/lua51/table"
)

func date(t *interp.Thread) int {
	format, utc := strings.CutPrefix(t.OptString(1, "%c"), "!")
	seconds := int64(t.OptInt(2, int(time.Now().Unix())))
	if max(seconds, -seconds) > 1<<55 { // the year would not fit in 32 bits
		return t.Push(lua.LNil)
	}
	when := time.Unix(seconds, 0)
	if utc {
		when = when.In(time.FixedZone("GMT", 0))
	}
	if format == "*t" {
		return t.Push(dateTable(t, when))
	}
	text := t.Scratch
	for i := 0; i < len(format); i++ {
		if format[i] == '%' && i+1 < len(format) {
			i++
			text = appendDatePart(text, when, format[i])
		} else {
			text = append(text, format[i])
		}
	}
	return t.Push(t.Text(text))
}

func dateTable(t *interp.Thread, when time.Time) *lua.LTable {
	fields := t.L.CreateTable(0, 9)
	values := []int{
		when.Year(), int(when.Month()), when.Day(), when.Hour(), when.Minute(), when.Second(),
		int(when.Weekday()) + 1, when.YearDay(),
	}
	for i, name := range []string{"year", "month", "day", "hour", "min", "sec", "wday", "yday"} {
		setField(fields, name, t.Int(values[i]))
	}
	setField(fields, "isdst", lua.LBool(when.IsDST()))
	return fields
}

// dateLayouts holds the conversions of strftime, in the C locale, that Go has a layout for.
var dateLayouts = [256]string{
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'B': "January", 'c': time.ANSIC, 'd': "02", 'D': "01/02/06",
	'e': "_2", 'F': time.DateOnly, 'h': "Jan", 'H': "15", 'I': "03", 'j': "002", 'm': "01", 'M': "04",
	'n': "\n", 'p': "PM", 'P': "pm", 'r': "03:04:05 PM", 'R': "15:04", 'S': "05", 't': "\t",
	'T': time.TimeOnly, 'x': "01/02/06", 'X': time.TimeOnly, 'y': "06", 'z': "-0700", 'Z': "MST", '%': "%",
}

func appendDatePart(text []byte, when time.Time, conversion byte) []byte {
	if layout := dateLayouts[conversion]; layout != "" {
		return when.AppendFormat(text, layout)
	}
	isoYear, isoWeek := when.ISOWeek()
	weekday := int(when.Weekday())
	switch conversion {
	case 'Y':
		return strconv.AppendInt(text, int64(when.Year()), 10)
	case 'C':
		return fmt.Appendf(text, "%02d", when.Year()/100)
	case 'G':
		return fmt.Append(text, isoYear)
	case 'g':
		return fmt.Appendf(text, "%02d", isoYear%100)
	case 'V':
		return fmt.Appendf(text, "%02d", isoWeek)
	case 'U':
		return fmt.Appendf(text, "%02d", (when.YearDay()+6-weekday)/7)
	case 'W':
		return fmt.Appendf(text, "%02d", (when.YearDay()+6-(weekday+6)%7)/7)
	case 'u':
		return fmt.Append(text, (weekday+6)%7+1)
	case 'w':
		return fmt.Append(text, weekday)
	case 'k':
		return fmt.Appendf(text, "%2d", when.Hour())
	case 'l':
		return fmt.Appendf(text, "%2d", (when.Hour()+11)%12+1)
	case 's':
		return fmt.Append(text, when.Unix())
	}
	return append(text, '%', conversion)
}

func timestamp(t *interp.Thread) int {
	if !t.Given(1) {
		return t.Push(t.Int(int(time.Now().Unix())))
	}
	const required = -1
	fields := t.CheckTable(1)
	field := func(name string, absent int) int {
		if f, ok := interp.ToNumber(t.Index(fields, lua.LString(name))); ok {
			return number.Int(f)
		}
		if absent == required {
			t.Fail("field '%s' missing in date table", name)
		}
		return absent
	}
	day, month, year := field("day", required), field("month", required), field("year", required)
	when := time.Date(year, time.Month(month), day, field("hour", 12), field("min", 0), field("sec", 0), 0, time.Local)
	if summer := t.Index(fields, lua.LString("isdst")); !table.IsNil(summer) && interp.Truth(summer) != when.IsDST() {
		when = readInOtherSeason(when)
	}
	return t.Push(t.Int(int(when.Unix())))
}

// readInOtherSeason takes when's clock reading to be in summer time if it is not, and the reverse.
func readInOtherSeason(when time.Time) time.Time {
	_, offset := when.Zone()
	start, end := when.ZoneBounds()
	for _, other := range []time.Time{start.Add(-time.Second), end} {
		if _, otherOffset := other.Zone(); other.IsDST() != when.IsDST() {
			return when.Add(time.Duration(offset-otherOffset) * time.Second)
		}
	}
	return when.Add(-time.Hour)
}
