version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - revive
    - unconvert
  settings:
    depguard:
      # The layout of docs/architecture.md. Tests and examples may import anything.
      rules:
        scheduler:
          files: ["${base-path}/scheduler/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/streamsim/streamsim/scheduler
          deny:
            - {pkg: github.com/streamsim/streamsim, desc: the scheduler knows nothing of devices}
        actors:
          files: ["${base-path}/actors/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/streamsim/streamsim/scheduler
            - github.com/streamsim/streamsim/actors
          deny:
            - {pkg: github.com/streamsim/streamsim, desc: actors builds only on the scheduler}
        trace:
          files: ["${base-path}/actors/trace/**", "!$test"]
          deny:
            - {pkg: github.com/streamsim/streamsim, desc: traces are plain data}
        parts-of-the-world:
          files: ["${base-path}/actors/internal/**", "!$test"]
          deny:
            - {pkg: github.com/streamsim/streamsim/actors$, desc: the parts cannot see World}
        api:
          files: ["${base-path}/api/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/streamsim/streamsim/scheduler
            - github.com/streamsim/streamsim/actors
            - github.com/streamsim/streamsim/api
          deny:
            - {pkg: github.com/streamsim/streamsim, desc: api builds only on actors and the scheduler}
        layers:
          files: ["${base-path}/api/*/**", "!$test"]
          deny:
            - {pkg: github.com/streamsim/streamsim/actors, desc: a layer uses only the public api}
            - {pkg: github.com/streamsim/streamsim/scheduler, desc: a layer uses only the public api}
        sim:
          files: ["${base-path}/sim/**", "!$test"]
          deny:
            - {pkg: github.com/streamsim/streamsim/proptest, desc: proptest builds on sim}
        report:
          files: ["${base-path}/sim/internal/report/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/streamsim/streamsim/actors/trace
          deny:
            - {pkg: github.com/streamsim/streamsim, desc: the printer sees only findings as data}
        search:
          files: ["${base-path}/sim/internal/search/**", "!$test"]
          deny:
            - {pkg: github.com/streamsim/streamsim/sim$, desc: the search knows no front end}
            - {pkg: github.com/streamsim/streamsim/sim/litmus, desc: the search knows no front end}
            - {pkg: github.com/streamsim/streamsim/sim/native, desc: the search knows no front end}
        command:
          files: ["${base-path}/sim/cmd/**", "!$test"]
          deny:
            - {pkg: github.com/streamsim/streamsim/actors, desc: the command only reads flags}
            - {pkg: github.com/streamsim/streamsim/api, desc: the command only reads flags}
        engine:
          files: ["${base-path}/sim/native/internal/engine/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/streamsim/streamsim/sim/native/internal
            - github.com/streamsim/streamsim/sim/internal/settings
          deny:
            - {pkg: github.com/streamsim/streamsim, desc: the engine only converts for the driver}
    errcheck:
      # A rejected api call is itself a finding, so a program under test need not check it.
      exclude-functions:
        - (*github.com/streamsim/streamsim/api.Stream).Launch
        - (*github.com/streamsim/streamsim/api.Stream).Callback
        - (*github.com/streamsim/streamsim/api.Stream).Wait
        - (*github.com/streamsim/streamsim/api.Stream).Synchronize
        - (*github.com/streamsim/streamsim/api.Stream).Destroy
        - (*github.com/streamsim/streamsim/api.Event).Record
        - (*github.com/streamsim/streamsim/api.Event).Synchronize
        - (*github.com/streamsim/streamsim/api.Event).Destroy
        - (*github.com/streamsim/streamsim/api.Device).Synchronize
        - (*github.com/streamsim/streamsim/api.Host).SetDevice
        - (*github.com/streamsim/streamsim/api.Thread).Join
        - (*github.com/streamsim/streamsim/api.Mutex).Unlock
        - (*github.com/streamsim/streamsim/api.Graph).Launch
        - github.com/streamsim/streamsim/api.Copy
        - github.com/streamsim/streamsim/api.CopyAsync
        - github.com/streamsim/streamsim/api.Fill
        - github.com/streamsim/streamsim/api.FillAsync
        - github.com/streamsim/streamsim/api.Upload
        - github.com/streamsim/streamsim/api.Download
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-return
        - name: indent-error-flow
        - name: superfluous-else
        - name: unreachable-code
formatters:
  enable:
    - gofmt
