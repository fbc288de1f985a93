package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/redact"
	"github.com/findingsync/findingsync/trackers"
	"github.com/robfig/cron/v3"
)

// fileKeys are the top-level keys. Nodes are blocks that are read in a later step.
type fileKeys struct {
	Platform *node         `yaml:"platform"`
	State    word          `yaml:"state"`
	Schedule schedule      `yaml:"schedule"`
	Listen   listenAddress `yaml:"listen"`
	Web      struct {
		Password    trackers.Secret `yaml:"password"`
		Tokens      *node           `yaml:"tokens"`
		TLSCertFile word            `yaml:"tls_cert_file"`
		TLSKeyFile  word            `yaml:"tls_key_file"`
	} `yaml:"web"`
	Redact struct {
		Enabled  bool            `yaml:"enabled"`
		Patterns []redactPattern `yaml:"patterns"`
	} `yaml:"redact"`
	AcceptRiskMax time.Duration `yaml:"accept_risk_max"`
	StuckAfter    time.Duration `yaml:"stuck_after"`
	Trackers      *node         `yaml:"trackers"`
	Defaults      *node         `yaml:"defaults"`
	Routes        *node         `yaml:"routes"`
	Notify        *node         `yaml:"notify"`
	Retest        retestKeys    `yaml:"retest"`
}

// Find returns the config's path: the flag's value, else FINDINGSYNC_CONFIG,
// else the first of the usual files that exists.
func Find(flag string) (string, error) {
	if path := cmp.Or(flag, os.Getenv("FINDINGSYNC_CONFIG")); path != "" {
		return path, nil
	}
	for _, path := range []string{"config.yaml", "/etc/findingsync/config.yaml"} {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path, nil
		}
	}
	return "", errors.New("no config at ./config.yaml or /etc/findingsync/config.yaml; name one with --config or FINDINGSYNC_CONFIG, or write one with findingsync init")
}

// Load reads and checks a config. Its error has a line for each problem, as
// "file:line: key: what; remedy", and never shows a secret.
func Load(path string, adapters []trackers.Adapter) (*Config, error) {
	return loadAll(path, adapters, &decoder{})
}

// LoadWithoutSecrets is Load for commands that send nothing. Secrets are not
// looked up, and fail if they are asked for.
func LoadWithoutSecrets(path string, adapters []trackers.Adapter) (*Config, error) {
	return loadAll(path, adapters, &decoder{noSecrets: true})
}

func loadAll(path string, adapters []trackers.Adapter, d *decoder) (*Config, error) {
	return d.load(path, nil, func(root *node, keys *fileKeys, c *Config) {
		c.Platform = d.platform(root.get("platform"))
		c.Schedule, c.Listen, c.WebPassword = keys.Schedule.Schedule, string(keys.Listen), keys.Web.Password
		if listen, found := root.find("listen"); found && listen.value.kind == null {
			c.Listen = ""
		}
		c.WebTokens = d.tokens(root.get("web.tokens"))
		c.WebCertificate = d.certificate(root.get("web"), keys.Web.TLSCertFile, keys.Web.TLSKeyFile)
		c.StuckAfter = keys.StuckAfter
		if c.StuckAfter <= 0 {
			d.fail(root.get("stuck_after").line, "stuck_after", "must be longer than 0, as in 30m")
		}
		c.Redactor = d.redactor(root.get("redact"), keys)
		c.Trackers = d.trackers(root.get("trackers"), adapters)
		c.Defaults, c.Routes = d.routes(root, keys, c.Trackers)
		c.Notify = d.channels(root.get("notify"))
	})
}

// LoadPlatform is Load for commands that need only Platform and State. It
// does not look at other blocks, so their secrets need not be set.
func LoadPlatform(path string) (*Config, error) {
	d := &decoder{}
	return d.load(path, []string{"platform", "state"}, func(root *node, _ *fileKeys, c *Config) {
		c.Platform = d.platform(root.get("platform"))
	})
}

// LoadState returns the state file's path, and looks at nothing else.
func LoadState(path string) (string, error) {
	c, err := new(decoder).load(path, []string{"state"}, func(*node, *fileKeys, *Config) {})
	if err != nil {
		return "", err
	}
	return c.State, nil
}

var stateLine = regexp.MustCompile(`(?m)^state:.*$`)

// GuessState is LoadState for a file that is not valid YAML. It reads only a line that starts with "state:".
func GuessState(path string) (string, error) {
	text, err := readText(path)
	if err != nil {
		return "", err
	}
	c, err := new(decoder).loadText(path, cmp.Or(stateLine.FindString(text), "state:"), []string{"state"}, func(*node, *fileKeys, *Config) {})
	if err != nil {
		return "", err
	}
	return c.State, nil
}

// load decodes the top-level keys in wanted, or all if it is nil, and then calls finish to decode the nested blocks.
func (d *decoder) load(path string, wanted []string, finish func(*node, *fileKeys, *Config)) (*Config, error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config %s: %w; name it with --config, or write one with findingsync init", path, err)
	}
	return d.loadText(path, text, wanted, finish)
}

func (d *decoder) loadText(path, text string, wanted []string, finish func(*node, *fileKeys, *Config)) (*Config, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("locate the config %s: %w", path, err)
	}
	doc, fatal := parseYAML(text)
	if fatal != nil {
		return nil, joinProblems(path, []problem{*fatal})
	}

	keys := fileKeys{Schedule: schedule{cron.Every(time.Minute)}, Listen: "127.0.0.1:9785", Retest: defaultRetest}
	keys.Redact.Enabled, keys.StuckAfter = true, 30*time.Minute
	known := slices.Sorted(maps.Keys(fields(&keys)))
	// A misspelling of a wanted key counts too: ignoring "stat:" would open the wrong state file.
	reads := func(key string) bool {
		return !strings.HasPrefix(key, "x-") && (wanted == nil || slices.Contains(wanted, likelyMeant(key, known)))
	}
	d.dir, d.digest = filepath.Dir(absolute), sha256.New()
	for block, problems := range doc.problems {
		if reads(block) || block == "" || strings.HasPrefix(block, "x-") {
			d.problems = append(d.problems, problems...)
		}
	}
	root := doc.root.only(reads)
	d.block(root, "", &keys)

	c := &Config{Path: absolute, State: d.statePath(string(keys.State))}
	finish(root, &keys, c)
	if len(d.problems) > 0 {
		return nil, joinProblems(path, d.problems)
	}
	c.Digest = hex.EncodeToString(d.digest.Sum(nil))
	return c, nil
}

func (d *decoder) statePath(written string) string {
	// systemd sets STATE_DIRECTORY, with colons between the directories if there are several.
	managed, _, _ := strings.Cut(os.Getenv("STATE_DIRECTORY"), ":")
	return d.absolute(cmp.Or(written, filepath.Join(managed, "state.db")))
}

type redactPattern string

func (p *redactPattern) set(text string) error {
	// The library's error would quote the pattern, which may spell out a secret.
	if _, err := redact.New(false, []string{text}); err != nil || text == "" {
		return errors.New("is not a usable regular expression; write it in RE2 syntax, which has no look-around, and in single quotes")
	}
	*p = redactPattern(text)
	return nil
}

func (d *decoder) redactor(n *node, keys *fileKeys) *redact.Redactor {
	patterns := slices.DeleteFunc(asStrings(keys.Redact.Patterns), func(p string) bool { return p == "" || !keys.Redact.Enabled })
	redactor, err := redact.New(keys.Redact.Enabled, patterns)
	d.check(n, "redact", err)
	return redactor
}
