package pages

func wantHuge([]byte) {}
