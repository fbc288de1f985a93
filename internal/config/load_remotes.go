package config

import (
	"crypto/x509"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
)

type networkKeys struct {
	URL       remoteURL `yaml:"url"`
	AllowHTTP bool      `yaml:"allow_http"`
	CAFile    string    `yaml:"ca_file"`
}

type platformKeys struct {
	networkKeys
	AuthHeader   headerWord      `yaml:"auth_header"`
	AuthScheme   headerWord      `yaml:"auth_scheme"`
	APIKey       trackers.Secret `yaml:"api_key"`
	Recheck      time.Duration   `yaml:"recheck"`
	RecheckLimit positive        `yaml:"recheck_limit"`
	Concurrency  positive        `yaml:"concurrency"`
	Projects     []word          `yaml:"projects"`
	ImportSince  time.Time       `yaml:"import_since"`
	Notes        bool            `yaml:"notes"`
	Fields       struct {
		Title       word `yaml:"title"`
		Description word `yaml:"description"`
		PoC         word `yaml:"poc"`
		Impact      word `yaml:"impact"`
		Remediation word `yaml:"remediation"`
		CVSS        word `yaml:"cvss"`
		Severity    word `yaml:"severity"`
	} `yaml:"fields"`
}

type trackerKeys struct {
	networkKeys
	Type             word          `yaml:"type"`
	Approvers        []login       `yaml:"approvers"`
	IgnoreActors     []login       `yaml:"ignore_actors"`
	PreviousAccounts []login       `yaml:"previous_accounts"`
	PreviousPlaces   []word        `yaml:"previous_places"`
	IndexLag         time.Duration `yaml:"index_lag"`
	WritesPerHour    *count        `yaml:"writes_per_hour"`
	TokenExpires     time.Time     `yaml:"token_expires"`

	WebhookSecret trackers.Secret `yaml:"webhook_secret"`
}

// remoteURL has its scheme and host in lower case, and no trailing slash.
type remoteURL string

func (r *remoteURL) set(text string) error {
	u, err := url.Parse(text)
	switch {
	case err == nil && u.User != nil:
		return errors.New("has credentials in it; take them out, and give them under their own keys")
	case err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || strings.Contains(text, " "):
		return errors.New("is not a web address; write it like https://host.example")
	case strings.ContainsAny(text, "?#"):
		return errors.New("has a ? or # part; keep only what stands before it")
	}
	*r = remoteURL(u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimRight(u.EscapedPath(), "/"))
	return nil
}

func (d *decoder) network(n *node, path string, keys networkKeys) Network {
	network := Network{URL: string(keys.URL), AllowHTTP: keys.AllowHTTP}
	if strings.HasPrefix(network.URL, "http://") && !keys.AllowHTTP && !transport.IsLoopback(Host(network.URL)) {
		d.fail(n.get("url").line, path+".url", "plain http would expose the credential and the findings; use https, or set allow_http: true")
	}
	if keys.CAFile != "" {
		written := n.get("ca_file")
		pem, err := readText(d.absolute(keys.CAFile))
		if err != nil {
			d.fail(written.line, path+".ca_file", "cannot read %s: %v; a relative path starts at %s", shownPath(written), err, d.dir)
		} else if !x509.NewCertPool().AppendCertsFromPEM([]byte(pem)) {
			d.fail(written.line, path+".ca_file", "%s holds no certificate; save the authority's certificate as PEM", shownPath(written))
		}
		network.CACerts = pem
	}
	return network
}

var apiVersion = regexp.MustCompile(`[^/]/v\d+$`)

func (d *decoder) platform(n *node) Platform {
	if n.kind == null {
		d.fail(n.line, "platform", "missing; add it with url, auth_header and api_key")
		return Platform{}
	}
	keys := platformKeys{Recheck: 15 * time.Minute, RecheckLimit: 60, Concurrency: 8}
	d.block(n, "platform", &keys)
	d.require(n, "platform", "url", "give the platform's address, like https://pentest.example.com")
	const headerRemedy = "name the header that carries the key: X-API-Key, or Authorization with auth_scheme: Bearer"
	d.require(n, "platform", "auth_header", headerRemedy)
	if header := n.get("auth_header"); header.kind == scalar && keys.AuthHeader == "" && !d.hasProblem(header.line, "platform.auth_header") {
		d.fail(header.line, "platform.auth_header", "is empty; %s", headerRemedy)
	}
	if keys.APIKey == nil {
		d.require(n, "platform", "api_key", "set it to ${PLATFORM_API_KEY}, or name a file with api_key_file")
	}

	p := Platform{
		Network: d.network(n, "platform", keys.networkKeys), AuthHeader: string(keys.AuthHeader), AuthScheme: string(keys.AuthScheme),
		APIKey: keys.APIKey, Recheck: keys.Recheck, RecheckLimit: int(keys.RecheckLimit), Concurrency: int(keys.Concurrency),
		Projects: asStrings(keys.Projects), ImportSince: keys.ImportSince, Notes: keys.Notes, Fields: map[string]string{},
	}
	for name, member := range fields(&keys.Fields) {
		if member.String() != "" {
			p.Fields[name] = member.String()
		}
	}
	if strings.HasSuffix(p.URL, "/api") && !strings.HasSuffix(p.URL, "//api") {
		p.URL += "/v1"
	} else if !apiVersion.MatchString(p.URL) {
		p.URL += "/api/v1"
	}
	return p
}

// trackers returns every connection, even one with problems, so that a route that names it gets no second error.
func (d *decoder) trackers(n *node, adapters []trackers.Adapter) []*Tracker {
	if n.kind == null || d.isMapping(n, "trackers") && len(n.entries) == 0 {
		d.fail(n.line, "trackers", "missing; add a connection under a name of your choice, with its type and token")
	}
	var all []*Tracker
	for _, e := range n.entries {
		all = append(all, d.tracker(e, adapters))
	}
	return all
}

func (d *decoder) tracker(e entry, adapters []trackers.Adapter) *Tracker {
	t, path := &Tracker{Name: e.key}, join("trackers", e.key)
	if e.key == "platform" {
		d.fail(e.line, path, "this name stands for the pentest platform in results and metrics; choose another")
	}
	if e.value.kind != null && !d.isMapping(e.value, path) {
		return t
	}
	// A missing key is reported on the line of the connection's name.
	n := &node{kind: mapping, line: e.line, entries: e.value.entries}
	keys := trackerKeys{IndexLag: 10 * time.Minute}
	adapter, ok := d.adapter(n, path, adapters)
	if !ok {
		common := fields(&keys)
		d.block(n.only(func(key string) bool { return key != "type" && common[key].IsValid() }), path, &keys)
		return t
	}
	t.Adapter, keys.URL = adapter, remoteURL(adapter.DefaultURL)
	if adapter.NewSettings != nil {
		t.Settings = adapter.NewSettings()
	}
	d.block(n, path, t.Settings, &keys)
	d.validate(n, path, t.Settings)
	// An empty url must not send the token of a private server to the default host.
	if _, written := n.find("url"); written || adapter.DefaultURL == "" {
		d.require(n, path, "url", "give the tracker's address, like https://tracker.example")
	}
	t.Network = d.network(n, path, keys.networkKeys)
	t.Approvers, t.IgnoreActors, t.PreviousAccounts = asStrings(keys.Approvers), asStrings(keys.IgnoreActors), asStrings(keys.PreviousAccounts)
	t.PreviousPlaces = d.places(n.get("previous_places"), path+".previous_places", keys.PreviousPlaces, adapter)
	t.IndexLag, t.WritesPerHour, t.TokenExpires = keys.IndexLag, (*int)(keys.WritesPerHour), keys.TokenExpires
	t.WebhookSecret = d.webhookSecret(n, path, keys.WebhookSecret)
	return t
}

// places returns the names of places as the adapter spells them.
func (d *decoder) places(n *node, path string, written []word, adapter trackers.Adapter) (names []string) {
	for i, text := range written {
		name, err := adapter.Place(strings.TrimRight(strings.TrimSpace(string(text)), "/"))
		if err != nil {
			d.fail(n.line, path, "entry %d: %v", i+1, err)
		}
		names = append(names, name)
	}
	return names
}

func (d *decoder) adapter(n *node, path string, adapters []trackers.Adapter) (trackers.Adapter, bool) {
	var types []string
	for _, a := range adapters {
		types = append(types, a.Type)
	}
	written := n.get("type")
	if written.kind == null {
		d.require(n, path, "type", suggest("", types))
	} else if name, ok := d.text(written, path+".type"); ok {
		if i := slices.IndexFunc(types, func(t string) bool { return strings.EqualFold(t, strings.TrimSpace(name)) }); i >= 0 {
			return adapters[i], true
		}
		d.fail(written.line, path+".type", "is not a type of tracker in this binary; %s", suggest(name, types))
	}
	return trackers.Adapter{}, false
}
