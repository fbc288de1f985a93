package cmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/starter"
	"github.com/findingsync/findingsync/trackers"
	"github.com/spf13/cobra"
)

// initForm is the flags of init. On a terminal, questions fill in what they leave out.
type initForm struct {
	starter.Answers
	tracker, url, user, tokenFile string
	set                           []string
	force                         bool
}

func newInitCommand(a *app) *cobra.Command {
	var f initForm
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a first config",
		Long: `Writes a minimal config to --config, or else to ./config.yaml. On a terminal it asks
for what the flags leave out. The config holds no secret: it names environment
variables or files. It sends no credential, and tests nothing; that is what check is
for. For a service account on Jira, it asks the site for its cloud_id.`,
		Example: `  findingsync init
  findingsync init --platform-url https://pentest.example.com --tracker github --into acme/security
  findingsync init --platform-url https://pentest.example.com --tracker jira --into SEC \
    --tracker-url https://acme.atlassian.net --user secbot@acme.example --token-file jira.token --hold`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var q *questions
			if isTerminal(cmd.InOrStdin()) {
				q = &questions{ctx: cmd.Context(), in: bufio.NewReader(cmd.InOrStdin()), out: a.stderr}
			}
			return a.writeFirstConfig(cmd, &f, q)
		},
	}
	flags := command.Flags()
	flags.StringVar(&f.PlatformURL, "platform-url", "", "the pentest platform's `URL`")
	flags.StringVar(&f.AuthHeader, "auth-header", "X-API-Key", "the `HEADER` that carries the platform's key; check names the right one")
	flags.StringVar(&f.AuthScheme, "auth-scheme", "", "a `WORD` before the key, such as Bearer")
	flags.StringVar(&f.APIKeyFile, "api-key-file", "", "a `FILE` that holds the platform's key (default: $PLATFORM_API_KEY)")
	flags.StringVar(&f.tracker, "tracker", "", "the tracker's `TYPE`: "+strings.Join(a.types(), ", "))
	flags.StringVar(&f.url, "tracker-url", "", "the tracker's `URL`")
	flags.StringVar(&f.user, "user", "", "the `ACCOUNT` of the token, where the tracker needs it: on Jira Cloud, an e-mail address")
	flags.StringVar(&f.tokenFile, "token-file", "", "a `FILE` that holds the tracker's token (default: $JIRA_TOKEN or the like)")
	flags.StringArrayVar(&f.set, "set", nil, "any other `KEY=VALUE` of the connection, such as client_id or ca_file; repeatable")
	flags.StringSliceVar(&f.Approvers, "approver", nil, "an `ACCOUNT` that may settle findings from tickets; repeatable")
	flags.StringVar(&f.Into, "into", "", "the `PLACE` for tickets: a project's key or name, or owner/repository")
	flags.BoolVar(&f.Hold, "hold", false, "put the route on hold, so that nothing is filed yet")
	flags.BoolVar(&f.force, "force", false, "overwrite the file if it exists")
	_ = command.RegisterFlagCompletionFunc("tracker", cobra.FixedCompletions(a.types(), cobra.ShellCompDirectiveNoFileComp)) // fails only for an unknown flag
	return command
}

// writeFirstConfig completes the form, with questions unless q is nil, and writes the config file.
func (a *app) writeFirstConfig(cmd *cobra.Command, f *initForm, q *questions) error {
	path := cmp.Or(a.configFlag, "config.yaml")
	if _, err := os.Lstat(path); err == nil && !f.force {
		return usageError("%s exists; overwrite it with --force, or name another file with --config", path)
	}
	if err := f.complete(a, q); err != nil {
		return misuse{err}
	}
	found, unasked := starter.Discover(cmd.Context(), f.Answers)
	f.Keys = append(f.Keys, found...)
	made, err := starter.Make(f.Answers)
	if err != nil {
		return usageError("%s was not written:\n%w", path, err)
	}
	if errors.Is(cmd.Context().Err(), context.Canceled) {
		return fmt.Errorf("interrupted, so %s was not written", path)
	}
	if unasked != nil {
		fmt.Fprintf(a.stderr, "Warning: %v. `findingsync check` will say if a key is missing.\n", unasked)
	}
	if err := writeConfigFile(path, made.Text, f.force); err != nil {
		return fmt.Errorf("write the config: %w; name a place that can be written with --config", err)
	}
	result := struct {
		Config    string   `json:"config"`
		Variables []string `json:"variables"`
		Files     []string `json:"files"`
	}{path, append([]string{}, made.Variables...), append([]string{}, made.Files...)}
	return a.print(cmd, result, true, func(p *printer) { p.nextSteps(path, made) })
}

func writeConfigFile(path, text string, force bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	mode := os.O_EXCL
	if force {
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o644) // it holds no secret, and a service's user must read it
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (p *printer) nextSteps(path string, made starter.Config) {
	flag := " -c " + shellWord(path)
	if path == "config.yaml" && os.Getenv("FINDINGSYNC_CONFIG") == "" {
		flag = ""
	}
	p.line("Wrote %s. Next:", path)
	p.line("")
	for _, variable := range made.Variables {
		p.line("  export %s=...", variable)
	}
	for _, file := range made.Files {
		p.line("  # %s must hold its secret, and nothing else", file)
	}
	p.line("  findingsync check%s   # tests the credentials and the destination", flag)
	p.line("  findingsync plan%s    # shows what would be filed, and changes nothing", flag)
	p.line("  findingsync run%s     # files it, and keeps both sides in step", flag)
}

func (f *initForm) complete(a *app, q *questions) error {
	if len(a.adapters) == 1 {
		f.tracker = cmp.Or(f.tracker, a.adapters[0].Type)
	}
	if f.PlatformURL != "" && f.tracker != "" && f.Into != "" {
		q = nil // so that a full command line does the same in a script and by hand
	}
	types := strings.Join(a.types(), ", ")
	q.ask(&f.PlatformURL, "The pentest platform's URL", "", nil)
	q.ask(&f.tracker, "The type of tracker ("+types+")", "", func(kind string) error {
		if _, ok := a.adapter(kind); !ok {
			return errors.New("that is none of them")
		}
		return nil
	})
	adapter, known := a.adapter(f.tracker)
	if f.tracker != "" && !known {
		return fmt.Errorf("--tracker is one of %s, not %q", types, f.tracker)
	}
	f.Adapter = adapter
	for _, pair := range f.set {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return errors.New("--set takes KEY=VALUE")
		}
		f.Keys = append(f.Keys, starter.Key{Name: name, Value: value})
	}
	f.askConnection(q)
	q.ask(&f.Into, "Where tickets go (a project's key or name, or owner/repository)", "", func(into string) error {
		_, err := adapter.Place(into)
		return err
	})
	if q != nil && q.err != nil {
		return q.err
	}
	return f.missing(known && adapter.DefaultURL == "")
}

func (f *initForm) askConnection(q *questions) {
	q.ask(&f.url, "The tracker's URL", f.Adapter.DefaultURL, nil)
	if keys, _ := starter.Settings(f.Adapter); slices.Contains(keys, "user") {
		q.ask(&f.user, "The token's account (on Jira Cloud its e-mail address; else leave empty)", "", func(string) error { return nil })
	}
	f.Keys = append([]starter.Key{{Name: "url", Value: f.url}, {Name: "user", Value: f.user}, {Name: "token_file", Value: f.tokenFile}}, f.Keys...)
	f.Keys = slices.DeleteFunc(f.Keys, func(key starter.Key) bool { return key.Value == "" })
	for _, need := range starter.Required(f.Adapter) {
		if q != nil && f.Get(need.Key) == "" {
			key := starter.Key{Name: need.Key}
			q.ask(&key.Value, fmt.Sprintf("%s (%s; %s)", need.Key, need.What, need.Remedy), "", nil)
			f.Keys = append(f.Keys, key)
		}
	}
}

func (f *initForm) missing(needsURL bool) error {
	var flags []string
	for flag, absent := range map[string]bool{
		"--platform-url": f.PlatformURL == "", "--tracker": f.tracker == "", "--tracker-url": needsURL && f.Get("url") == "", "--into": f.Into == "",
	} {
		if absent {
			flags = append(flags, flag)
		}
	}
	slices.Sort(flags)
	if len(flags) > 0 {
		return fmt.Errorf("init needs %s; on a terminal, `findingsync init` alone asks for them", strings.Join(flags, ", "))
	}
	return nil
}

// questions asks on a terminal, until the first error. A nil one asks nothing.
type questions struct {
	ctx context.Context
	in  *bufio.Reader
	out io.Writer
	err error
}

// ask fills in an empty value, asking again until check passes. With a nil check, any answer that is not empty passes.
func (q *questions) ask(value *string, question, suggested string, check func(string) error) {
	if suggested != "" {
		question += " [" + suggested + "]"
	}
	for q != nil && q.err == nil && *value == "" {
		fmt.Fprint(q.out, question, ": ")
		answer := cmp.Or(strings.TrimSpace(q.readAnswer()), suggested)
		if q.err != nil || check == nil {
			*value = answer
		} else if err := check(answer); err != nil {
			fmt.Fprintf(q.out, "  %v\n", err)
		} else {
			*value = answer
			return
		}
	}
}

func (q *questions) readAnswer() string {
	line := readLine(q.ctx, q.in)
	if line == "" {
		fmt.Fprintln(q.out)
		q.err = errors.New("a question got no answer, so nothing was written")
	}
	return line
}

// readLine returns a line with its newline, or "" at the end of the input or of ctx.
// It reads in a goroutine, because Ctrl-C does not interrupt a read from a terminal.
func readLine(ctx context.Context, in *bufio.Reader) string {
	lines := make(chan string, 1)
	go func() {
		line, _ := in.ReadString('\n')
		lines <- line
	}()
	select {
	case line := <-lines:
		return line
	case <-ctx.Done():
		return ""
	}
}

func (a *app) types() (types []string) {
	for _, adapter := range a.adapters {
		types = append(types, adapter.Type)
	}
	return types
}

func (a *app) adapter(kind string) (trackers.Adapter, bool) {
	i := slices.IndexFunc(a.adapters, func(adapter trackers.Adapter) bool { return strings.EqualFold(adapter.Type, kind) })
	if i < 0 {
		return trackers.Adapter{}, false
	}
	return a.adapters[i], true
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// shellWord quotes text for a command that the user is to paste.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
