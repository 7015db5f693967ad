package ssh

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"
)

// ParseHosts expands each @FILE among items, and drops repeats, which a scheduler's node file has.
func ParseHosts(items []string) ([]string, error) {
	var hosts []string
	add := func(host string) error {
		host = strings.TrimSpace(host)
		if strings.HasPrefix(host, "-") || strings.ContainsFunc(host, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
			return fmt.Errorf("%q is not a host; write HOST, USER@HOST or ssh://USER@HOST:PORT", host)
		}
		if host != "" && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
		return nil
	}
	for _, item := range items {
		read := add
		if strings.HasPrefix(item, "@") {
			read = func(item string) error { return readHosts(item[1:], add) }
		}
		if err := read(item); err != nil {
			return nil, err
		}
	}
	if len(hosts) == 0 {
		return nil, errors.New("no host is named")
	}
	return hosts, nil
}

func readHosts(path string, add func(string) error) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for i, line := range strings.Split(strings.TrimPrefix(string(content), "\ufeff"), "\n") {
		line, _, _ = strings.Cut(line, "#")
		for host := range strings.SplitSeq(line, ",") {
			if err := add(host); err != nil {
				return fmt.Errorf("%s:%d: %w", path, i+1, err)
			}
		}
	}
	return nil
}
