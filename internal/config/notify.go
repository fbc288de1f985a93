package config

import (
	"crypto/sha256"
	"errors"
	"hash"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/notify"
	"github.com/robfig/cron/v3"
)

// Channel is an entry of notify: somewhere that people or programs are told of events.
type Channel struct {
	notify.Settings
	// Name stands for the channel in the state, the audit trail, the log and the metrics.
	Name   string
	Events []model.News
	Match  Match
	// Titles says that messages show the bugs' titles.
	Titles bool
	// Digest is nil for none.
	Digest cron.Schedule
}

// ForPeople reports whether people read the channel, so that many events must be summed up.
func (c *Channel) ForPeople() bool { return c.Type != notify.Webhook }

type channelKeys struct {
	notify.Settings
	Name   tokenName   `yaml:"name"`
	CAFile string      `yaml:"ca_file"`
	Events []eventName `yaml:"events"`
	Match  matchKeys   `yaml:"match"`
	Titles bool        `yaml:"titles"`
	Digest digestTime  `yaml:"digest"`
}

type digestTime schedule

func (d *digestTime) set(text string) error {
	return (*schedule)(d).parse(text, `; write five cron fields like "0 9 * * mon", or "@daily"`)
}

type eventName model.News

func (e *eventName) set(text string) error {
	if *e = eventName(strings.ToLower(text)); !slices.Contains(model.NewsEvents, model.News(*e)) {
		return errors.New("is not an event; " + suggest(text, asStrings(model.NewsEvents)))
	}
	return nil
}

const notifyPath = "notify"

func (d *decoder) channels(n *node) (channels []*Channel) {
	// Channels stay out of the digest, since no ticket depends on them.
	defer func(digest hash.Hash) { d.digest = digest }(d.digest)
	d.digest = sha256.New()

	nameLines := map[string]int{}
	for _, item := range d.items(n, notifyPath) {
		if item.kind != mapping {
			if item.kind != broken {
				d.fail(item.line, notifyPath, `an entry needs keys; write it like {name: security, type: slack, url: "${SLACK_URL}"}`)
			}
			continue
		}
		channel := d.channel(item)
		name, line := strings.ToLower(channel.Name), item.get("name").line
		if first, twice := nameLines[name]; twice && name != "" {
			d.fail(line, notifyPath+".name", "is on line %d too; give each channel its own name", first)
		}
		nameLines[name], channels = line, append(channels, channel)
	}
	return channels
}

func (d *decoder) channel(n *node) *Channel {
	var keys channelKeys
	d.block(n, notifyPath, &keys)
	d.require(n, notifyPath, "name", "say whom the channel reaches, like security")
	d.require(n, notifyPath, "type", "write one of "+strings.Join(notify.Types(), ", "))
	typeLine := n.get("type").line
	if keys.Type = strings.ToLower(keys.Type); n.has("type") && !slices.Contains(notify.Types(), keys.Type) && !d.hasProblem(typeLine, notifyPath+".type") {
		d.fail(typeLine, notifyPath+".type", "is not a type of channel; %s", suggest(keys.Type, notify.Types()))
	}
	keys.CACerts = d.network(n, notifyPath, networkKeys{CAFile: keys.CAFile}).CACerts
	d.validate(n, notifyPath, keys.Settings)

	c := &Channel{Settings: keys.Settings, Name: string(keys.Name), Match: d.match(n.get("match"), keys.Match), Titles: keys.Titles, Digest: keys.Digest.Schedule}
	for _, event := range keys.Events {
		c.Events = append(c.Events, model.News(event))
	}
	if !n.has("events") {
		c.Events = defaultEvents(c)
	} else if len(c.Events) == 0 && !n.has("digest") {
		d.fail(n.get("events").line, notifyPath+".events", "is empty, and there is no digest, so nothing would be sent; list some, or leave it out")
	}
	return c
}

// defaultEvents gives a webhook all events, and people those that need a person. A team that hears only of its own
// bugs does not run findingsync, so it is not told when that is stuck.
func defaultEvents(c *Channel) []model.News {
	oneTeam := len(c.Match.Project)+len(c.Match.Address)+len(c.Match.Title)+len(c.Match.Metadata) > 0
	return slices.DeleteFunc(slices.Clone(model.NewsEvents), func(event model.News) bool {
		return c.ForPeople() && (event == model.NewsFixed || event == model.NewsAttention && oneTeam)
	})
}
