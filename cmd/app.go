package cmd

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"unicode"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync"
	"github.com/findingsync/findingsync/trackers"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// app is what the commands share.
type app struct {
	adapters []trackers.Adapter
	stderr   io.Writer

	configFlag, logLevel, logFormat string
	json                            bool

	// started is set once the command line has been accepted.
	started  bool
	log      *slog.Logger
	progress *progressLine
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// start sets up logging for a command.
func (a *app) start(cmd *cobra.Command) error {
	out, level := a.stderr, slog.LevelInfo
	interactive := isTerminal(a.stderr)
	if interactive && cmd.Name() != "run" {
		a.progress = &progressLine{out: a.stderr}
		out, level = a.progress, slog.LevelWarn
	}
	if a.logLevel != "" && level.UnmarshalText([]byte(a.logLevel)) != nil {
		return fmt.Errorf("--log-level is debug, info, warn or error, not %q", a.logLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	switch format := strings.ToLower(a.logFormat); {
	case format == "text" || format == "" && interactive:
		a.log = slog.New(slog.NewTextHandler(out, options))
	case format == "json" || format == "":
		a.log = slog.New(slog.NewJSONHandler(out, options))
	default:
		return fmt.Errorf("--log-format is text or json, not %q", a.logFormat)
	}
	a.started = true
	return nil
}

// argCount accepts from least to most arguments, and otherwise shows how the command is used.
func argCount(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usageError("wrong arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// load finds the config file and reads it. Any failure is a usage error.
func load[T any](a *app, read func(path string) (T, error)) (loaded T, err error) {
	path, err := config.Find(a.configFlag)
	if err == nil {
		loaded, err = read(path)
	}
	if err != nil {
		return loaded, misuse{err}
	}
	return loaded, nil
}

func (a *app) config() (*config.Config, error) {
	return load(a, func(path string) (*config.Config, error) { return config.Load(path, a.adapters) })
}

func (a *app) statePath() (string, error) { return load(a, config.LoadState) }

func (a *app) platformClient() (*platform.Client, error) {
	cfg, err := load(a, config.LoadPlatform)
	if err != nil {
		return nil, err
	}
	client, err := transport.New(transport.Options{Root: cfg.Platform.URL, AllowHTTP: cfg.Platform.AllowHTTP, CACerts: cfg.Platform.CACerts})
	if err != nil {
		return nil, usageError("platform: %w", err)
	}
	return platform.New(cfg.Platform, client), nil
}

// engineWithProgress returns an engine that shows its progress on the terminal, for every command but `run`.
func (a *app) engineWithProgress(cfg *config.Config, store *state.Store) (*sync.Engine, error) {
	return newEngine(cfg, store, sync.Options{Log: a.log, OnProgress: a.progress.show})
}

// newEngine upgrades the store only once the config has proved usable.
func newEngine(cfg *config.Config, store *state.Store, options sync.Options) (*sync.Engine, error) {
	engine, err := sync.New(cfg, store, options)
	if err != nil {
		return nil, usageError("%s: %w", cfg.Path, err)
	}
	return engine, sync.Upgrade(store)
}

func (a *app) printJSON(cmd *cobra.Command, v any) error {
	text, err := json.MarshalIndent(v, "", "  ")
	if err == nil {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), terminalSafeJSON(text))
	}
	return err
}

// terminalSafeJSON escapes the control and direction characters that JSON allows but a terminal obeys.
func terminalSafeJSON(text []byte) string {
	var out strings.Builder
	for _, r := range string(text) {
		if r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// print writes a result as JSON, or as text through forPeople. If ok is false, the command exits with code 1.
func (a *app) print(cmd *cobra.Command, result any, ok bool, forPeople func(*printer)) error {
	a.progress.clear()
	var err error
	if a.json {
		err = a.printJSON(cmd, result)
	} else {
		p := &printer{out: cmd.OutOrStdout()}
		forPeople(p)
		err = p.err
	}
	if err == nil && !ok {
		return errReported
	}
	return err
}
