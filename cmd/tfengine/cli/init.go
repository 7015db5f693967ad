package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tfengine/tfengine/stdlib"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
)

const starter = `-- Greet from several tasks at once. Run it with: tfengine run hello --name you
local p = params {
  name = { default = "world", help = "whom to greet" },
  count = { default = 3, help = "how many tasks to run" },
}

function main()
  local handles = {}
  for i = 1, p.count do
    handles[i] = send(RunTask {
      name = "greet",
      fn = function()
        return ("Hello, %s, from task %d"):format(p.name, i)
      end,
    })
  end
  for _, handle in ipairs(handles) do
    print(handle:wait().value)
  end
end
`

const (
	definitionsDir = scriptsDir + "/.types"
	editorSettings = `{
  "runtime.version": "Lua 5.1",
  "workspace.library": ["` + definitionsDir + `"],
  "workspace.ignoreDir": [".tfengine"],
  "diagnostics.globals": ["main"]
}
`
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Make ./scripts, with a starter controller and the definitions that editors need",
		Long: "Make ./scripts with a starter controller, and the definitions from which the Lua language server\n" +
			"completes tfengine's API. No file of yours is overwritten. Run it again after an upgrade.",
		Args: cobra.NoArgs,
		RunE: action(func(*cobra.Command, []string) error { return initProject() }),
	}
}

func initProject() error {
	for _, file := range []struct{ path, content string }{{scriptsDir + "/hello.lua", starter}, {".luarc.json", editorSettings}} {
		switch created, err := create(file.path, []byte(file.content)); {
		case err != nil:
			return err
		case created:
			fmt.Println("wrote", file.path)
		default:
			fmt.Println("kept ", file.path)
		}
	}
	if err := fs.WalkDir(stdlib.Files, ".", writeDefinition); err != nil {
		return err
	}
	fmt.Println("wrote", definitionsDir)
	if settings, _ := os.ReadFile(".luarc.json"); !bytes.Contains(settings, []byte(definitionsDir)) {
		fmt.Printf("For completion in your editor, add %q to \"workspace.library\" in .luarc.json.\n", definitionsDir)
	}
	fmt.Println("Try: tfengine run hello")
	return nil
}

// create writes a file unless anything is at its path.
func create(path string, content []byte) (created bool, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return false, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	_, err = file.Write(content)
	return true, errors.Join(err, file.Close())
}

// A definition ends with a line that holds the hash of the rest, by which init knows its own unedited files.
const stampPrefix = "\n-- Written by tfengine init: "

func stamped(source []byte) []byte {
	return fmt.Appendf(bytes.Clone(source), "%s%.16s\n", stampPrefix, blob.Sum(source))
}

func writeDefinition(name string, entry fs.DirEntry, err error) error {
	if err != nil || entry.IsDir() {
		return err
	}
	source, err := stdlib.Files.ReadFile(name)
	if err != nil {
		return err
	}
	path := filepath.Join(definitionsDir, name)
	if created, err := create(path, stamped(source)); created || err != nil {
		return err
	}
	present, _ := os.ReadFile(path) // one that cannot be read is not ours
	if body, _, _ := bytes.Cut(present, []byte(stampPrefix)); !bytes.Equal(present, stamped(body)) {
		fmt.Println("kept ", path, "(it was edited)")
	} else if !bytes.Equal(body, source) {
		return files.Replace(path, stamped(source))
	}
	return nil
}
