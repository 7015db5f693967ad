package columnar

import (
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/tfengine/tfengine/store/files"
)

// Concat makes one file of several that Write made with the same columns. The library copies their pages as they are.
func Concat(to io.Writer, parts []files.Section, names, types []string) error {
	whole := newFile(to, names, types)
	for _, part := range parts {
		if err := safely(func() error { return appendPart(whole, part) }); err != nil {
			return err
		}
	}
	return whole.Close()
}

func appendPart(whole *parquet.GenericWriter[any], part files.Section) error {
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := parquet.OpenFile(content, part.Length)
	if err != nil {
		return err
	}
	for _, group := range file.RowGroups() {
		if _, err := whole.WriteRowGroup(group); err != nil {
			return err
		}
	}
	return nil
}
