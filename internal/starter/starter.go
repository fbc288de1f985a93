// Package starter writes a first config for any adapter.
package starter

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/trackers"
)

// Answers is what a config is made from. None of it is secret.
type Answers struct {
	PlatformURL, AuthHeader, AuthScheme, APIKeyFile string
	Adapter                                         trackers.Adapter
	// Keys has the connection's keys, in order. A secret may be given only as a file, such as token_file.
	Keys      []Key
	Approvers []string
	Into      string
	Hold      bool
}

// Key is a key with its value.
type Key struct{ Name, Value string }

// Get returns the value of a connection's key, or the empty string.
func (a Answers) Get(name string) string {
	if i := slices.IndexFunc(a.Keys, func(k Key) bool { return k.Name == name }); i >= 0 {
		return a.Keys[i].Value
	}
	return ""
}

// Settings returns an adapter's own keys of a connection, and those of them that are secrets.
func Settings(adapter trackers.Adapter) (all, secrets []string) {
	if adapter.NewSettings == nil {
		return nil, nil
	}
	for _, field := range reflect.VisibleFields(reflect.TypeOf(adapter.NewSettings()).Elem()) {
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if name == "" || name == "-" || !field.IsExported() {
			continue
		}
		all = append(all, name)
		if field.Type == reflect.TypeFor[trackers.Secret]() {
			secrets = append(secrets, name)
		}
	}
	return all, secrets
}

// Required returns a problem for each key that an adapter cannot do without, other than its secrets.
func Required(adapter trackers.Adapter) (problems []trackers.Problem) {
	all, secrets := Settings(adapter)
	if len(all) == 0 {
		return nil
	}
	if settings, ok := adapter.NewSettings().(interface{ Validate() []trackers.Problem }); ok {
		problems = settings.Validate()
	}
	return slices.DeleteFunc(problems, func(p trackers.Problem) bool {
		return p.Warning || !slices.Contains(all, p.Key) || slices.Contains(secrets, p.Key)
	})
}

// Config is a config's text, with the places that it takes secrets from.
type Config struct {
	Text             string
	Variables, Files []string
}

var (
	keyForm = regexp.MustCompile(`^\w+$`)
	// errorPosition matches the file name and line at the start of the loader's errors.
	errorPosition = regexp.MustCompile(`(?m)^.*config\.yaml(:\d+)?: `)
)

// Make returns a config that the loader accepts once its secrets exist.
func Make(a Answers) (Config, error) {
	_, secret, err := a.load()
	if err != nil {
		return Config{}, err
	}
	return a.render(secret, false), nil
}

// load loads the config with stand-ins for its secrets. It also returns which of the adapter's secrets is the credential
// where no file is named: the first that goes best with the other keys, as a client secret does with a client id.
func (a Answers) load() (cfg *config.Config, secret string, err error) {
	_, secrets := Settings(a.Adapter)
	for _, key := range a.Keys {
		if !keyForm.MatchString(key.Name) {
			return nil, "", errors.New("a key has only letters, digits and underscores")
		}
		if slices.Contains(secrets, key.Name) {
			return nil, "", fmt.Errorf("%s is a secret, and stays out of the config; leave it out to use an environment variable, or name a file with %[1]s_file", key.Name)
		}
	}
	if len(secrets) == 0 {
		secrets = []string{""}
	}
	var fewest error
	for _, secret := range secrets {
		if cfg, err = a.loadWith(secret); err == nil {
			return cfg, secret, nil
		}
		if fewest == nil || strings.Count(err.Error(), "\n") < strings.Count(fewest.Error(), "\n") {
			fewest = err
		}
	}
	return nil, "", fewest
}

func (a Answers) loadWith(secret string) (*config.Config, error) {
	folder, err := os.MkdirTemp("", "findingsync-init-")
	if err != nil {
		return nil, fmt.Errorf("check the config: %w", err)
	}
	defer os.RemoveAll(folder)
	trial := filepath.Join(folder, "config.yaml")
	if err := os.WriteFile(trial, []byte(a.render(secret, true).Text), 0o600); err != nil {
		return nil, fmt.Errorf("check the config: %w", err)
	}
	cfg, err := config.Load(trial, []trackers.Adapter{a.Adapter})
	if err != nil {
		return nil, errors.New(errorPosition.ReplaceAllString(err.Error(), ""))
	}
	return cfg, nil
}

// writer builds a config. With trial set it writes dummy secrets, so that the config can be loaded before the real ones exist.
type writer struct {
	Config
	trial bool
}

func (w *writer) line(format string, args ...any) { w.Text += fmt.Sprintf(format+"\n", args...) }

func (w *writer) key(indent, name, value string) {
	if value != "" {
		w.line("%s%s: %s", indent, name, quote(value))
	}
}

var notInName = regexp.MustCompile(`\W`)

func (w *writer) secret(indent, name, file, owner string) {
	switch {
	case w.trial:
		w.key(indent, name, "stand-in")
	case file != "":
		w.Files = append(w.Files, absolute(file))
		w.key(indent, name+"_file", absolute(file))
	default:
		variable := strings.ToUpper(notInName.ReplaceAllString(owner+"_"+name, "_"))
		w.Variables = append(w.Variables, variable)
		w.line("%s%s: ${%s}", indent, name, variable)
	}
}

func (a Answers) render(secret string, trial bool) Config {
	w := &writer{trial: trial}
	w.line("# Every key is described in findingsync's docs/configuration.md.\nplatform:")
	w.key("  ", "url", a.PlatformURL)
	w.key("  ", "auth_header", a.AuthHeader)
	w.key("  ", "auth_scheme", a.AuthScheme)
	w.secret("  ", "api_key", a.APIKeyFile, "platform")
	w.line("\ntrackers:\n  %s:", quote(a.Adapter.Type))
	a.connection(w, "    ", secret)
	w.line("\n# The first route that matches takes a finding. This one matches all.\nroutes:\n  - name: everything")
	w.key("    ", "into", a.Into)
	if a.Hold {
		w.line("    hold: true   # files nothing until you take this out")
	}
	w.line("\nretest:\n  mode: request   # a closed ticket makes a retest session, for a person to start")
	return w.Config
}

func (a Answers) connection(w *writer, indent, secret string) {
	w.key(indent, "type", a.Adapter.Type)
	_, secrets := Settings(a.Adapter)
	credential := false
	for _, key := range a.Keys {
		switch name, isFile := strings.CutSuffix(key.Name, "_file"); {
		case key.Value == "":
		case isFile && slices.Contains(secrets, name):
			w.secret(indent, name, key.Value, a.Adapter.Type)
			credential = true
		case isFile:
			w.key(indent, key.Name, absolute(key.Value))
		default:
			w.key(indent, key.Name, key.Value)
		}
	}
	if !credential && secret != "" {
		w.secret(indent, secret, "", a.Adapter.Type)
	}
	var approvers []string
	for _, approver := range a.Approvers {
		approvers = append(approvers, strconv.Quote(strings.TrimSpace(approver)))
	}
	if len(approvers) > 0 {
		w.line("%sapprovers: [%s]", indent, strings.Join(approvers, ", "))
	} else {
		w.line("%s# approvers: []   # who may accept a risk from a ticket", indent)
	}
}

// absolute resolves a path from the working folder, because a relative path in a config would start at the config's folder.
func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && !strings.HasPrefix(path, "~/") && !strings.HasPrefix(path, "${") {
		return full
	}
	return path
}

var needsNoQuotes = regexp.MustCompile(`^[\w/]([\w./@:-]*[\w/])?$`)

func quote(value string) string {
	if needsNoQuotes.MatchString(value) && !strings.EqualFold(value, "null") {
		return value
	}
	return strconv.Quote(value)
}
