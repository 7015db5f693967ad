version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - os.Remove # of temporary files; where it matters, the error is returned
        - os.RemoveAll
        - os.Setenv
        - os.Unsetenv
    errorlint:
      comparison: false # io.EOF is compared directly on hot paths
    nolintlint:
      require-explanation: true
      require-specific: true
    # The import arrows between the top-level folders.
    depguard:
      rules:
        store:
          list-mode: lax
          files: ["${base-path}/store/**"]
          allow: [github.com/tfengine/tfengine/store]
          deny:
            - { pkg: github.com/tfengine/tfengine, desc: store imports no other folder }
        cluster:
          list-mode: lax
          files: ["${base-path}/cluster/**"]
          allow: [github.com/tfengine/tfengine/cluster]
          deny:
            - { pkg: github.com/tfengine/tfengine, desc: cluster imports no other folder }
        engine:
          list-mode: lax
          files: ["${base-path}/engine/**"]
          allow:
            - github.com/tfengine/tfengine/cluster
            - github.com/tfengine/tfengine/engine
            - github.com/tfengine/tfengine/store
          deny:
            - { pkg: github.com/tfengine/tfengine, desc: engine imports only store and cluster }
        records:
          list-mode: lax
          files: ["${base-path}/engine/{records,rows,columnar,formats,streaming,words}/**"]
          deny:
            - { pkg: github.com/tfengine/tfengine/engine/supervisor, desc: records know nothing of scheduling }
        script:
          list-mode: lax
          files: ["${base-path}/script/**"]
          allow:
            - github.com/tfengine/tfengine/engine
            - github.com/tfengine/tfengine/script
            - github.com/tfengine/tfengine/stdlib
            - github.com/tfengine/tfengine/store
          deny:
            - { pkg: github.com/tfengine/tfengine, desc: "script imports only engine, store and stdlib" }
        embedded:
          list-mode: lax
          files: ["${base-path}/stdlib/**", "${base-path}/scripts-examples/**", "!$test"]
          deny:
            - { pkg: github.com/tfengine/tfengine, desc: embedded Lua imports nothing }
        lua:
          list-mode: lax
          files: ["$all", "!${base-path}/script/**"]
          deny:
            - { pkg: github.com/yuin/gopher-lua, desc: only script touches the Lua VM }
  exclusions:
    rules:
      - linters: [errcheck]
        text: "Error return value of `.*[cC]lose` is not checked"

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
