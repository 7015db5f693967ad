package files

import "os"

func allot(*os.File, int64, int64) {}

func bypassCache(*os.File, bool) {}

func startWriteBack(*os.File) {}
