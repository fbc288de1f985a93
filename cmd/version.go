package cmd

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is stamped into release builds by the linker.
var version string

func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func newVersionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  findingsync version --json", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result := struct {
				Version  string   `json:"version"`
				Go       string   `json:"go"`
				System   string   `json:"system"`
				Trackers []string `json:"trackers"`
			}{Version: currentVersion(), Go: runtime.Version(), System: runtime.GOOS + "/" + runtime.GOARCH, Trackers: a.types()}
			return a.print(cmd, result, true, func(p *printer) { p.line("findingsync %s (%s, %s)", result.Version, result.Go, result.System) })
		},
	}
}
