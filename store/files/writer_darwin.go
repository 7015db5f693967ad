package files

import "os"

func reserve(*os.File, int64, int64) {}

func startWriteBack(*os.File, int64, int64) {}
