package cluster

import (
	"net/netip"
	"testing"
)

func TestBindAddress(t *testing.T) {
	for _, test := range []struct {
		config Config
		want   string
	}{
		{Config{Worker: true}, "0.0.0.0:7946"},
		{Config{Worker: true, Listen: "localhost"}, "127.0.0.1:7946"},
		{Config{Worker: true, Listen: ":9000"}, "0.0.0.0:9000"},
		{Config{Worker: true, Join: []string{"localhost", "127.0.0.2:5"}}, "127.0.0.1:0"},
		{Config{Join: []string{":7946"}}, "127.0.0.1:0"},
		{Config{Join: []string{"::1"}}, "[::1]:0"},
		{Config{Join: []string{"localhost", "192.0.2.1"}}, "0.0.0.0:0"},
	} {
		got := must(bindAddress(t.Context(), test.config, must(seedHosts(t.Context(), test.config))))
		if got.String() != test.want {
			t.Errorf("%+v binds %s, want %s", test.config, got, test.want)
		}
	}
}

func TestAdvertisedAddress(t *testing.T) {
	seeds := []netip.Addr{{}, netip.MustParseAddr("127.0.0.1")}
	for advertise, want := range map[string]string{"": "127.0.0.1:5", "127.0.0.9": "127.0.0.9:5", ":6": "127.0.0.1:6"} {
		got := must(advertisedAddress(t.Context(), Config{Advertise: advertise}, netip.MustParseAddrPort("[::]:5"), seeds))
		if got.String() != want {
			t.Errorf("%q advertises %s, want %s", advertise, got, want)
		}
	}
}

func TestBestAddressAvoidsBridges(t *testing.T) {
	candidates := []interfaceAddress{
		{"docker0", netip.MustParseAddr("192.0.2.1")},
		{"eth0", netip.MustParseAddr("2001:db8::1")},
		{"eth0", netip.MustParseAddr("192.0.2.2")},
	}
	if got := bestAddress(candidates); got != candidates[2].ip {
		t.Errorf("chose %s", got)
	}
	if got := bestAddress(nil); !got.IsLoopback() {
		t.Errorf("with no interface, chose %s", got)
	}
}

func TestBadAddresses(t *testing.T) {
	_, err := Start(t.Context(), Config{Key: NewKey(), Join: []string{"localhost:port"}, Patient: true})
	wantError(t, err, "HOST:PORT")
	_, err = Start(t.Context(), Config{Key: NewKey(), Listen: startNode(t, Config{Key: NewKey()}).Addr()})
	wantError(t, err, "in use")
}
