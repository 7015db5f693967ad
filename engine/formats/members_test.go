package formats

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"
)

// agreeWithStandard checks that Members accepts what encoding/json does, and finds the same members.
func agreeWithStandard(t *testing.T, text []byte) {
	t.Helper()
	members, ok := Members(nil, text)
	if want := json.Valid(text) && bytes.ContainsAny(text[:1], "{["); ok != want {
		t.Fatalf("%q: valid is %v, not %v", text, ok, want)
	} else if !ok {
		return
	}
	tokens := json.NewDecoder(bytes.NewReader(text))
	_, _ = tokens.Token()
	for _, member := range members {
		if text[0] == '{' {
			if name, _ := tokens.Token(); name != string(member.Name) {
				t.Fatalf("%q: the name %q, not %q", text, member.Name, name)
			}
		}
		var value json.RawMessage
		var content string
		if _ = tokens.Decode(&value); !bytes.Equal(value, member.JSON) {
			t.Fatalf("%q: the value %q, not %q", text, member.JSON, value)
		} else if value[0] == '"' && json.Unmarshal(value, &content) == nil && content != string(member.Text()) {
			t.Fatalf("%q: the text %q, not %q", text, member.Text(), content)
		}
	}
	if tokens.More() {
		t.Fatalf("%q: there are more than %d members", text, len(members))
	}
}

func TestMembersOfDamagedJSON(t *testing.T) {
	const others = "{}[]\",:\\ \t\x00\x1f!#]019.eE+-u/"
	r := rand.New(rand.NewPCG(3, 3))
	for _, sample := range []string{
		`{"a":-10.5e+3, "n\u0061me" : "some longer text\n\"\\","c":[0,{"d":null},[]],"":true}`,
		`[ false,"\u00e9",{ },1E2,"12345678"]`,
	} {
		for range 20_000 {
			text := []byte(sample)
			for range r.IntN(3) {
				at, from := r.IntN(len(text)), r.IntN(len(others))
				text = bytes.Join([][]byte{text[:at], text[at+r.IntN(2):]}, []byte(others[from:from+r.IntN(2)]))
			}
			agreeWithStandard(t, bytes.TrimSpace(text))
		}
	}
}
